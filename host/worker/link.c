#include "worker/link.h"

#include "base/io.h"

#include <sys/socket.h>

enum {
    LARGEST_BODY = 1 << 30
};

struct header {
    uint32_t type;
    uint32_t len;
    uint64_t number;
};

bool link_send(int fd, enum link_type type, uint64_t number, sb_str body)
{
    struct header header = {type, (uint32_t)body.len, number};

    return body.len <= LARGEST_BODY && io_write(fd, &header, sizeof header) &&
           io_write(fd, body.ptr, body.len);
}

bool link_offer(int fd, enum link_type type, uint64_t number, sb_str body)
{
    struct header header = {type, (uint32_t)body.len, number};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)body.ptr, body.len}};

    return sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_DONTWAIT) > 0;
}

bool link_receive(int fd, struct message *message)
{
    struct header header;

    if (!io_read(fd, &header, sizeof header) || header.type > LINK_END || header.len > LARGEST_BODY)
        return false;
    message->type = header.type;
    message->number = header.number;
    return io_read(fd, g_string_set_size(message->body, header.len)->str, header.len);
}
