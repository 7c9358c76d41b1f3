#include "follow/survey.h"

#include "base/hash.h"

#include <libdeflate.h>

enum {
    BUFFER_SIZE = 64 << 10,
    DENSE_LINES = 32
};

GArray *checkpoints_up_to(const GArray *checkpoints, uint64_t offset)
{
    GArray *copy = g_array_new(false, false, sizeof(struct point));
    guint count = checkpoints ? checkpoints->len : 0;

    while (count > 0 && g_array_index(checkpoints, struct point, count - 1).offset > offset)
        count--;
    return count ? g_array_append_vals(copy, checkpoints->data, count) : copy;
}

struct survey survey_start(struct view *view, struct point start, const GArray *checkpoints)
{
    return (struct survey){view, start, start, checkpoints_up_to(checkpoints, start.offset),
                           g_malloc(BUFFER_SIZE)};
}

void survey_clear(struct survey *survey)
{
    g_array_unref(survey->checkpoints);
    g_free(survey->buffer);
}

static uint64_t next_checkpoint_line(uint64_t lines)
{
    uint64_t stride = lines < DENSE_LINES ? 1 : UINT64_C(1) << (g_bit_storage(lines) - 3);

    return (lines / stride + 1) * stride;
}

/* These two can go on from a stored value. A CRC alone would confuse two of 10,000 files. */
static void sum_up_to(struct survey *survey, const char *end)
{
    sb_str *text = &survey->unsummed;
    size_t len = (size_t)(end - text->ptr);

    if (len == 0)
        return;
    uint64_t crc = hash_crc((uint32_t)(survey->at.sum >> 32), text->ptr, len);
    survey->at.sum = crc << 32 | libdeflate_adler32((uint32_t)survey->at.sum, text->ptr, len);
    survey->at.offset += len;
    survey->last_byte = end[-1];
    *text = (sb_str){end, text->len - len};
    if (survey->last_byte == '\n' || survey->last_byte == '\r')
        survey->whole = survey->at;
}

/* These two sum up to `end`, or up to a checkpoint and return true. */
static bool sum_opening(struct survey *survey, const char *end)
{
    const char *at = survey->unsummed.ptr;

    while (at < end && *at != '}' && *at != ']' && *at != '\n')
        at++;
    bool is_found = at < end;
    if (is_found && *at == '\n')
        survey->at.lines++;
    sum_up_to(survey, is_found ? at + 1 : end);
    return is_found;
}

static bool sum_lines(struct survey *survey, const char *end)
{
    uint64_t wanted = next_checkpoint_line(survey->at.lines);
    const char *line = survey->unsummed.ptr;
    const char *newline;

    while (survey->at.lines < wanted && (newline = memchr(line, '\n', (size_t)(end - line)))) {
        survey->at.lines++;
        line = newline + 1;
    }
    sum_up_to(survey, line);
    if (survey->at.lines == wanted)
        return true;
    const char *carriage_return = memrchr(line, '\r', (size_t)(end - line));

    if (carriage_return)
        sum_up_to(survey, carriage_return + 1);
    sum_up_to(survey, end);
    return false;
}

static bool fill(struct survey *survey)
{
    if (survey->unsummed.len == 0)
        survey->unsummed = (sb_str){survey->buffer, view_read(survey->view, survey->buffer,
                                                              BUFFER_SIZE, survey->at.offset)};
    return survey->unsummed.len > 0;
}

enum survey_stop survey_advance(struct survey *survey, uint64_t limit)
{
    while (survey->at.offset < limit && fill(survey)) {
        const char *end =
            survey->unsummed.ptr + MIN(survey->unsummed.len, limit - survey->at.offset);

        if (survey->checkpoints->len == 0 ? sum_opening(survey, end) : sum_lines(survey, end)) {
            g_array_append_val(survey->checkpoints, survey->at);
            return SURVEY_CHECKPOINT;
        }
    }
    if (survey->at.offset >= limit)
        return SURVEY_LIMIT;
    if (survey->last_byte == '}' || survey->last_byte == ']')
        survey->whole = survey->at;
    return SURVEY_END;
}

bool survey_step(struct survey *survey, uint64_t step)
{
    uint64_t start = survey->at.offset;
    uint64_t limit = survey->view->decompressor ? UINT64_MAX : start + step;

    for (enum survey_stop stop; (stop = survey_advance(survey, limit)) != SURVEY_END;) {
        if (stop == SURVEY_LIMIT && survey->whole.offset > start)
            return true;
        if (stop == SURVEY_LIMIT)
            limit += step;
    }
    return false;
}
