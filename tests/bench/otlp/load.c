/* Posts one OTLP request many times to a port on loopback, with fresh ids each time.
 *
 *     bench-otlp-load PORT FILE CONTENT-TYPE identity|gzip REQUESTS
 *
 * The type application/grpc makes them gRPC calls. Each "f00dfeed" in the file becomes the
 * request's number. It prints the time on the monotonic clock at which it began to send, and fails
 * unless every one succeeds.
 */
#include "sender.h"

#include <arpa/inet.h>
#include <err.h>
#include <glib.h>
#include <libdeflate.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signalbus/text.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define MARKER "f00dfeed"

enum {
    CONNECTIONS = 8,
    MARKER_LEN = sizeof MARKER - 1,
    GZIP_LEVEL = 6
};

static struct {
    uint16_t port;
    const char *type;
    unsigned requests;
    char *body;
    size_t len;
    GArray *markers;   /* Their offsets in the body. */
    GPtrArray *zipped; /* Bodies, made beforehand so that zipping is not timed. */
    atomic_uint next;
} load;

static void freshen(char *body, unsigned number)
{
    char digits[MARKER_LEN + 1];

    g_snprintf(digits, sizeof digits, "%08x", number);
    for (guint i = 0; i < load.markers->len; i++)
        memcpy(body + g_array_index(load.markers, size_t, i), digits, MARKER_LEN);
}

static void zip_all(void)
{
    struct libdeflate_compressor *zipper = libdeflate_alloc_compressor(GZIP_LEVEL);
    size_t room = libdeflate_gzip_compress_bound(zipper, load.len);
    g_autofree char *out = g_malloc(room);

    load.zipped = g_ptr_array_new();
    for (unsigned number = 0; number < load.requests; number++) {
        freshen(load.body, number);
        size_t len = libdeflate_gzip_compress(zipper, load.body, load.len, out, room);
        g_ptr_array_add(load.zipped, g_string_new_len(out, (gssize)len));
    }
    libdeflate_free_compressor(zipper);
}

static void *send_requests(void *unused)
{
    struct sockaddr_in address = {AF_INET, htons(load.port), {htonl(INADDR_LOOPBACK)}};
    g_autofree char *plain = g_memdup2(load.body, load.len);
    struct sender sender = {socket(AF_INET, SOCK_STREAM, 0), load.type, load.zipped != NULL};
    bool is_grpc = g_str_equal(load.type, "application/grpc");

    if (sender.fd < 0 || connect(sender.fd, (struct sockaddr *)&address, sizeof address) != 0)
        err(1, "connect");
    setsockopt(sender.fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (unsigned number; (number = load.next++) < load.requests;) {
        sb_str body = {plain, load.len};

        if (load.zipped)
            body = sb_text_view(load.zipped->pdata[number]);
        else
            freshen(plain, number);
        if (is_grpc)
            send_grpc(&sender, body);
        else
            send_http(&sender, body);
    }
    close(sender.fd);
    return NULL;
}

static void find_markers(void)
{
    load.markers = g_array_new(false, false, sizeof(size_t));
    for (size_t at = 0; at + MARKER_LEN <= load.len; at++) {
        if (memcmp(load.body + at, MARKER, MARKER_LEN) == 0)
            g_array_append_val(load.markers, at);
    }
}

int main(int argc, char **argv)
{
    pthread_t senders[CONNECTIONS];

    if (argc != 6 || !g_file_get_contents(argv[2], &load.body, &load.len, NULL))
        errx(2, "usage: bench-otlp-load PORT FILE CONTENT-TYPE identity|gzip REQUESTS");
    load.port = (uint16_t)strtoul(argv[1], NULL, 10);
    load.type = argv[3];
    load.requests = (unsigned)strtoul(argv[5], NULL, 10);
    find_markers();
    if (g_str_equal(argv[4], "gzip"))
        zip_all();

    printf("%f\n", (double)g_get_monotonic_time() / G_USEC_PER_SEC);
    for (int i = 0; i < CONNECTIONS; i++)
        pthread_create(&senders[i], NULL, send_requests, NULL);
    for (int i = 0; i < CONNECTIONS; i++)
        pthread_join(senders[i], NULL);
    return 0;
}
