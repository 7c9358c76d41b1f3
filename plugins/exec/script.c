#include "script.h"

#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signalbus/text.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 << 10,
    LONGEST_ANSWER = 64 << 10,
    PIPE_SIZE = 1 << 20,
    NAP_BYTES = 32 << 10, /* While this much is still to be answered, */
    NAP_US = 300,         /* answers gather for this long. */
};

static void close_pair(int first, int second)
{
    close(first);
    close(second);
}

static bool start_process(struct script *script)
{
    int input[2];
    int answers[2];

    if (pipe2(input, O_CLOEXEC) != 0)
        return false;
    if (pipe2(answers, O_CLOEXEC) != 0) {
        close_pair(input[0], input[1]);
        return false;
    }
    script->input = input[1];
    script->answers = answers[0];
    fcntl(script->input, F_SETPIPE_SZ, PIPE_SIZE); /* Only for speed, so it may fail. */
    fcntl(script->input, F_SETFL, O_NONBLOCK);
    fcntl(script->answers, F_SETFL, O_NONBLOCK);
    bool started =
        group_start(script->group, script->command, input[0], answers[1], &script->member);
    close_pair(input[0], answers[1]);
    if (!started)
        close_pair(script->input, script->answers);
    return started;
}

/* Returns the wait status. */
static int end_process(struct script *script)
{
    int status = group_reap(&script->member);

    group_end(script->group);
    if (script->input >= 0)
        close(script->input);
    close(script->answers);
    g_string_free(script->heard, true);
    *script = (struct script){script->host, script->command, script->group};
    return status;
}

/* As read() returns. */
static ssize_t read_answers(struct script *script)
{
    GString *heard = g_string_erase(script->heard, 0, (gssize)script->taken);
    char *end = sb_text_reserve(heard, READ_SIZE);
    ssize_t count = read(script->answers, end, READ_SIZE);

    script->taken = 0;
    sb_text_end(heard, end + MAX(count, 0));
    return count;
}

sb_status script_start(struct script *script)
{
    const sb_host *host = script->host;

    /* A spare answer would be taken for the next event's. */
    if (script->has_answered && (script->taken < script->heard->len || read_answers(script) > 0)) {
        host->log(host, "the program gave more answers than it got events; starting it again");
        end_process(script);
    }
    if (script->member.pid)
        return SB_OK;
    if (!start_process(script))
        return command_blame_start(host, script->command);
    script->heard = g_string_new(NULL);
    return SB_OK;
}

void script_send(struct script *script, sb_str lines)
{
    script->unsent = lines;
    script->sent = 0;
}

/* False once nothing reads the pipe. */
static bool write_lines(struct script *script)
{
    ssize_t count = write(script->input, script->unsent.ptr, script->unsent.len);

    if (count < 0)
        return errno != EPIPE;
    script->unsent.ptr += count;
    script->unsent.len -= (size_t)count;
    script->sent += (size_t)count;
    return true;
}

static bool has_read(const struct script *script)
{
    int waiting = 0;

    ioctl(script->input, FIONREAD, &waiting);
    return (size_t)waiting < script->sent;
}

static bool starts_with_word(sb_str line, const char *word)
{
    size_t len = strlen(word);

    return line.len >= len && memcmp(line.ptr, word, len) == 0 &&
           (line.len == len || g_ascii_isspace(line.ptr[len]));
}

static sb_status refusal(const sb_host *host, sb_status status, sb_str line, const char *word)
{
    g_autofree char *reason = g_strndup(line.ptr + strlen(word), line.len - strlen(word));

    if (*g_strstrip(reason))
        return host->fail(host, status, "%s", reason);
    return host->fail(host, status, "the program answered \"%s\"", word);
}

static enum outcome give_up(struct script *script)
{
    enum outcome outcome = has_read(script) ? OUTCOME_BROKE : OUTCOME_UNREAD;

    end_process(script);
    return outcome;
}

static enum outcome take_answer(struct script *script, sb_str line, sb_status *status)
{
    const sb_host *host = script->host;

    if (starts_with_word(line, "ok")) {
        *status = SB_OK;
    } else if (starts_with_word(line, "fail")) {
        *status = refusal(host, SB_FAIL, line, "fail");
    } else if (starts_with_word(line, "retry")) {
        *status = refusal(host, SB_RETRY, line, "retry");
    } else {
        host->fail(host, SB_FAIL, "the program's answer is not ok, fail or retry");
        return give_up(script);
    }
    script->taken += line.len + 1;
    script->has_answered = true;
    return OUTCOME_ANSWER;
}

static enum outcome note_exit(struct script *script)
{
    enum outcome unread = script->has_answered ? OUTCOME_GONE : OUTCOME_UNREAD;
    enum outcome outcome = has_read(script) ? OUTCOME_BROKE : unread;

    group_blame(script->host, SB_FAIL, end_process(script));
    return outcome;
}

/* Sends lines until there is more to read, and reads it. Otherwise ends the process. */
static enum outcome await_bytes(struct script *script, int64_t deadline_us)
{
    enum {
        INPUT,
        ANSWERS,
        EXIT
    };
    struct pollfd fds[] = {[INPUT] = {script->input, POLLOUT},
                           [ANSWERS] = {script->answers, POLLIN},
                           [EXIT] = {script->member.exit_fd, POLLIN}};

    for (;;) {
        int64_t left_ms = (deadline_us - clock_us()) / 1000;

        if (script->unsent.len == 0 || (fds[INPUT].revents && !write_lines(script)))
            fds[INPUT].fd = -1;
        if (left_ms <= 0) {
            group_alarm(&script->member, script->command);
            command_blame_timeout(script->host, SB_FAIL);
            return give_up(script);
        }
        if (poll(fds, G_N_ELEMENTS(fds), (int)MIN(left_ms, INT_MAX)) <= 0)
            continue;
        /* Its last answers count, so look for them after seeing that it has ended. */
        ssize_t count = fds[ANSWERS].revents || fds[EXIT].revents ? read_answers(script) : -1;
        if (count > 0)
            return OUTCOME_ANSWER;
        if (fds[EXIT].revents)
            return note_exit(script);
        if (count == 0)
            fds[ANSWERS].fd = -1;
    }
}

enum outcome script_listen(struct script *script, size_t line_end, sb_status *status)
{
    int64_t deadline_us = 0;
    enum outcome outcome;

    do {
        sb_str rest = {script->heard->str + script->taken, script->heard->len - script->taken};
        const char *newline = memchr(rest.ptr, '\n', rest.len);

        if (newline && script->sent < line_end) {
            script->host->fail(script->host, SB_FAIL, "the program answered before its line's end");
            return give_up(script);
        }
        if (newline)
            return take_answer(script, (sb_str){rest.ptr, (size_t)(newline - rest.ptr)}, status);
        if (rest.len > LONGEST_ANSWER) {
            script->host->fail(script->host, SB_FAIL, "the program's answer is over 64 KiB long");
            return give_up(script);
        }
        if (!deadline_us)
            deadline_us = clock_us() + script->command->patience_ms * 1000;
        if (script->unsent.len > 0)
            write_lines(script);
        /* Waking for each answer would cost the program more than most events do. */
        if (script->sent > line_end + NAP_BYTES && script->unsent.len == 0)
            g_usleep(NAP_US);
    } while ((outcome = await_bytes(script, deadline_us)) == OUTCOME_ANSWER);
    return outcome;
}

sb_status script_finish(struct script *script)
{
    const sb_host *host = script->host;

    if (!script->member.pid)
        return SB_OK;
    close(script->input);
    script->input = -1;
    bool ended = group_await(&script->member, script->command->patience_ms);
    int status = end_process(script);
    if (!ended)
        return host->fail(host, SB_FAIL, "the program was killed, as it outlived its input by %gs",
                          (double)host->timeout_ms / 1000);
    return status == 0 ? SB_OK : group_blame(host, SB_FAIL, status);
}
