#include "schedule.h"

#include "common/clock.h"
#include "common/zone.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    STATE_VERSION = 1,
    HOUR_S = 3600,
    DAY_S = 24 * HOUR_S,
    MONDAY_TO_1970_S = 3 * DAY_S, /* 1970 began on a Thursday. */
};

static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};

/* From 0 for Monday; -1 unless it is a weekday's name, or three or more letters of one. */
static int find_weekday(const char *word, size_t len)
{
    for (int day = 0; day < (int)G_N_ELEMENTS(weekdays); day++) {
        if (len >= 3 && g_ascii_strncasecmp(word, weekdays[day], len) == 0)
            return day;
    }
    return -1;
}

/* Takes a number under `limit` with two digits, or with `fewest_digits`. -1 if there is none. */
static int64_t take_number(const char **at, size_t fewest_digits, int64_t limit)
{
    size_t len = strspn(*at, G_CSET_DIGITS);
    int64_t number = g_ascii_strtoll(*at, NULL, 10);

    if (len < fewest_digits || len > 2 || number >= limit)
        return -1;
    *at += len;
    return number;
}

/* Reads [WEEKDAY] H:MM. Returns NULL, or what was expected at `*at`. */
static const char *parse_time(const char **at, struct schedule *schedule)
{
    size_t word_len = strspn(*at, G_CSET_A_2_Z G_CSET_a_2_z);
    int64_t day = word_len > 0 ? find_weekday(*at, word_len) : 0;

    if (word_len > 0 && schedule->unit != UNIT_WEEK)
        return "a time such as 09:00; a day of the week needs period = week";
    if (day < 0)
        return "a day such as Monday, or a time such as 09:00";
    *at += word_len + strspn(*at + word_len, ", \t" NO_BREAK_SPACE);
    int64_t hour = take_number(at, 1, 24);
    if (hour < 0)
        return "a time such as 09:00, with an hour from 0 to 23";
    if (**at != ':')
        return "a colon, as in 09:00";
    ++*at;
    int64_t minute = take_number(at, 2, 60);
    if (minute < 0)
        return "minutes from 00 to 59";
    schedule->delay_s = day * DAY_S + hour * HOUR_S + minute * 60;
    return **at ? "nothing after the minutes; the day has 24 hours, in the timezone of [host]"
                : NULL;
}

static sb_status read_time(const sb_host *host, struct schedule *schedule)
{
    const char *text = host->option(host, "at").text.ptr;
    const char *at = text;
    const char *expected = parse_time(&at, schedule);

    if (expected)
        return host->fail(host, SB_FAIL, "at: column %td: expected %s", at - text + 1, expected);
    return SB_OK;
}

sb_status schedule_read(const sb_host *host, struct schedule *schedule)
{
    *schedule = (struct schedule){
        .zone = zone_parse(host->timezone ? host->timezone : "UTC"),
        .unit = host->option(host, "period").integer == 0 ? UNIT_DAY : UNIT_WEEK,
    };
    if (!schedule->zone)
        return host->fail(host, SB_FAIL, "the host's timezone is unknown");
    return read_time(host, schedule);
}

void schedule_clear(struct schedule *schedule)
{
    g_clear_pointer(&schedule->zone, g_time_zone_unref);
}

static int64_t length_s(const struct schedule *schedule)
{
    return schedule->unit == UNIT_WEEK ? 7 * DAY_S : DAY_S;
}

/* The last period that had ended `delay_s` before `utc_ms`. */
static int64_t last_ended(const struct schedule *schedule, int64_t utc_ms, int64_t delay_s)
{
    int64_t local_s = zone_local_seconds(schedule->zone, utc_ms / 1000);

    return (local_s + MONDAY_TO_1970_S - delay_s) / length_s(schedule) - 1;
}

struct span schedule_span(const struct schedule *schedule, int64_t period)
{
    int64_t noon_s = period * length_s(schedule) - MONDAY_TO_1970_S + DAY_S / 2;
    int64_t offset_s = zone_local_seconds(schedule->zone, noon_s) - noon_s;

    return period_at(schedule->zone, schedule->unit, MAX(noon_s - offset_s, 0) * NS_PER_SECOND);
}

bool schedule_load(struct schedule *schedule, sb_str saved)
{
    struct progress *progress = &schedule->progress;

    if (saved.len == sizeof *progress)
        memcpy(progress, saved.ptr, sizeof *progress);
    if (saved.len > 0 && progress->version != STATE_VERSION)
        return false;
    if (saved.len > 0 && progress->unit == schedule->unit)
        return true;
    *progress = (struct progress){STATE_VERSION, schedule->unit,
                                  last_ended(schedule, clock_wall_ms(), schedule->delay_s),
                                  .round = g_random_int()};
    steady_clock_read(&progress->clock);
    return true;
}

int64_t schedule_last_due(struct schedule *schedule)
{
    struct progress *progress = &schedule->progress;
    int64_t now_ms = clock_wall_ms();

    steady_clock_read(&progress->clock);
    int64_t ended = last_ended(schedule, progress->clock.time_ms, 0);
    progress->settled = MAX(progress->settled, MIN(progress->done, ended));
    /* An hour allows for a clock that is set back a little at midnight. */
    if (progress->done > MAX(progress->settled, last_ended(schedule, now_ms, -HOUR_S))) {
        progress->done = MAX(progress->settled, last_ended(schedule, now_ms, 0));
        progress->round++;
    }
    return last_ended(schedule, now_ms, schedule->delay_s);
}

bool schedule_was_sent(const struct schedule *schedule, struct sent digest)
{
    const struct sent *sent = schedule->progress.sent;

    for (size_t i = 0; i < REMEMBERED_DIGESTS; i++) {
        if (sent[i].period == digest.period && sent[i].size >= digest.size)
            return true;
    }
    return false;
}

void schedule_note_sent(struct schedule *schedule, struct sent digest)
{
    struct sent *sent = schedule->progress.sent;

    memmove(sent + 1, sent, (REMEMBERED_DIGESTS - 1) * sizeof *sent);
    sent[0] = digest;
}
