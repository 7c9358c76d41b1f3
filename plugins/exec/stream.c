#include "stream.h"

#include "common/clock.h"

enum {
    BATCH_BYTES = 1 << 20,
    BATCH_US = 50000, /* A stop waits for the batch, and a crash of the host repeats it. */
};

struct entry {
    sb_key key;
    size_t start;
    size_t end;
    bool settled;
};

static void settle(const sb_host *host, struct entry *entry, sb_status status)
{
    host->settle(host, entry->key, status);
    entry->settled = status != SB_RETRY;
}

/* The process ended while `entry` was the first to wait for an answer. */
static void settle_breakdown(const sb_host *host, struct entry *entry, enum outcome outcome,
                             bool alone)
{
    if (outcome == OUTCOME_BROKE && !alone)
        host->log(host, "the program ended or hung in a batch; sending the rest one by one");
    settle(host, entry, outcome == OUTCOME_BROKE && alone ? SB_FAIL : SB_RETRY);
}

/* Sends `count` entries and takes their answers. SB_RETRY asks for a pause before more is sent. */
static sb_status exchange(struct stream *stream, struct entry *entries, size_t count)
{
    struct script *script = &stream->script;
    sb_str lines = {stream->lines->str + entries->start, entries[count - 1].end - entries->start};
    sb_status result = script_start(script);

    if (result != SB_OK)
        return result;
    script_send(script, lines);
    for (struct entry *entry = entries; entry < entries + count; entry++) {
        sb_status status = SB_OK;
        enum outcome outcome = script_listen(script, entry->end - entries->start, &status);

        if (outcome != OUTCOME_ANSWER) {
            settle_breakdown(script->host, entry, outcome, count == 1);
            return outcome == OUTCOME_UNREAD ? SB_RETRY : result;
        }
        settle(script->host, entry, status);
        result = status == SB_RETRY ? SB_RETRY : result;
    }
    return result;
}

static sb_status send_batch(struct stream *stream)
{
    size_t count = stream->entries->len;
    int64_t started_us = clock_us();
    sb_status status = exchange(stream, (struct entry *)stream->entries->data, count);
    size_t fitting = count * BATCH_US / (size_t)(clock_us() - started_us + 1);

    stream->was_sent = true;
    stream->batch = MAX(MIN(fitting, MIN(count * 2, stream->longest_batch)), 1);
    return status;
}

sb_status stream_drain(struct stream *stream)
{
    if (!stream->was_sent && stream->entries->len > 0 && send_batch(stream) != SB_OK)
        return SB_RETRY;
    while (stream->next < stream->entries->len) {
        struct entry *entry = &g_array_index(stream->entries, struct entry, stream->next);

        if (entry->settled)
            stream->next++;
        else if (exchange(stream, entry, 1) != SB_OK)
            return SB_RETRY;
    }
    g_string_truncate(stream->lines, 0);
    g_array_set_size(stream->entries, 0);
    stream->was_sent = false;
    stream->next = 0;
    return SB_OK;
}

sb_status stream_add(struct stream *stream, const sb_event *event)
{
    bool full = stream->entries->len >= stream->batch || stream->lines->len >= BATCH_BYTES;

    if ((full || stream->was_sent) && stream_drain(stream) != SB_OK)
        return SB_RETRY;
    struct entry entry = {event->key, stream->lines->len};
    command_add_line(stream->script.host, stream->lines, event);
    entry.end = stream->lines->len;
    g_array_append_val(stream->entries, entry);
    return SB_OK;
}

sb_status stream_open(struct stream *stream, const sb_host *host, const struct command *command,
                      struct group *group)
{
    *stream = (struct stream){
        .script = {host, command, group},
        .lines = g_string_new(NULL),
        .entries = g_array_new(false, false, sizeof(struct entry)),
        .batch = 1,
        .longest_batch = (size_t)host->option(host, "batch").integer,
    };
    return script_start(&stream->script);
}

sb_status stream_close(struct stream *stream)
{
    sb_status status = script_finish(&stream->script);

    g_string_free(stream->lines, true);
    g_array_unref(stream->entries);
    return status;
}
