#include "supervise/lifecycle.h"

enum {
    STRIKES_TO_CONDEMN = 3,
    DEATHS_TO_PAUSE = 10,
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 30000,
    LONG_LIFE_MS = 60000,
};

const char *state_name(enum state state)
{
    static const char *const names[STATES] = {"stopped",    "starting", "running", "retrying",
                                              "restarting", "paused",   "given-up"};

    return names[state];
}

/* Being ready is not yet being cured: a paused plugin has to handle something first. */
enum state state_when_ready(enum state state)
{
    return state == STATE_PAUSED ? STATE_PAUSED : STATE_RUNNING;
}

bool state_is_working(enum state state)
{
    return state == STATE_STARTING || state == STATE_RUNNING;
}

static enum blame strike(struct lifecycle *lifecycle, uint64_t seq)
{
    lifecycle->strikes = lifecycle->search.suspect == seq ? lifecycle->strikes + 1 : 1;
    lifecycle->search.suspect = seq;
    if (lifecycle->strikes < STRIKES_TO_CONDEMN)
        return BLAME_SUSPECT;
    lifecycle->search.condemned = seq;
    return BLAME_CONDEMNED;
}

/* Going one by one is slow, and deaths at unrelated places are more often kills from outside. */
static bool needs_single_commits(const struct lifecycle *lifecycle, const struct death *death)
{
    bool same_events = lifecycle->flush_deaths > 1 && death->acked_seq <= lifecycle->flush_seq;

    return death->ending == ENDED_FLUSH || same_events ||
           lifecycle->flush_deaths > STRIKES_TO_CONDEMN;
}

/* Narrows down which event, if any, ends the worker. */
static enum blame search_for_culprit(struct lifecycle *lifecycle, const struct death *death)
{
    bool died = death->ending == ENDED_DEAD && !death->missed_deadline;
    bool died_in_handler = died && death->phase == PHASE_HANDLER;
    bool died_in_flush = died && death->phase == PHASE_FLUSH;

    lifecycle->search.single_commits = death->single_commits;
    lifecycle->flush_deaths = died_in_flush ? lifecycle->flush_deaths + 1 : 0;
    if (died_in_handler || (died_in_flush && death->uncommitted == 1))
        return strike(lifecycle, death->seq);
    if (needs_single_commits(lifecycle, death))
        lifecycle->search.single_commits = MAX(death->single_commits, death->uncommitted);
    lifecycle->flush_seq = death->seq;
    return BLAME_NO_EVENT;
}

enum blame lifecycle_note_death(struct lifecycle *lifecycle, const struct death *death)
{
    bool died_of_age = death->phase == PHASE_HOST && death->lived_ms > LONG_LIFE_MS;

    if (death->handled_any || died_of_age)
        lifecycle_note_progress(lifecycle);
    lifecycle->deaths++;
    lifecycle->last_ending = death->ending;
    lifecycle->launch_failed = false;
    return search_for_culprit(lifecycle, death);
}

void lifecycle_note_failed_launch(struct lifecycle *lifecycle)
{
    lifecycle->deaths++;
    lifecycle->launch_failed = true;
}

void lifecycle_note_clean_end(struct lifecycle *lifecycle)
{
    lifecycle->last_ending = ENDED_WELL;
    lifecycle->launch_failed = false;
}

void lifecycle_note_progress(struct lifecycle *lifecycle)
{
    lifecycle->deaths = 0;
}

enum state lifecycle_next_state(const struct lifecycle *lifecycle)
{
    bool keeps_dying = lifecycle->deaths >= DEATHS_TO_PAUSE;

    /* The daemon can wait for ever; `run` has to end. */
    if (!lifecycle->durable && (keeps_dying || lifecycle->last_ending == ENDED_STUCK))
        return STATE_GIVEN_UP;
    return keeps_dying ? STATE_PAUSED : STATE_RESTARTING;
}

/* Under `run`, only a shortage on the machine is worth waiting out. */
int64_t lifecycle_pause_ms(const struct lifecycle *lifecycle)
{
    if (lifecycle->deaths <= 1 || !(lifecycle->durable || lifecycle->launch_failed))
        return 0;
    return MIN(FIRST_PAUSE_MS << MIN(lifecycle->deaths - 2, 16), LONGEST_PAUSE_MS);
}
