#include "input/appender.h"

#include "base/error.h"
#include "base/lock.h"

enum {
    MEANWHILE_MS = 1000,
    MOST_UNSYNCED = 8 << 20 /* Enough to decode on through a slow sync. */
};

struct own_ticket {
    struct ticket ticket;
    struct appender *appender;
};

struct appender appender_new(struct intake *intake, enum input_id input)
{
    return (struct appender){intake, input, .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER};
}

static void note_done(struct ticket *ticket)
{
    g_autofree struct own_ticket *own = (struct own_ticket *)ticket;
    struct appender *appender = own->appender;
    LOCKED(&appender->lock);

    appender->tickets--;
    appender->bytes -= ticket->parcel.size;
    if (!appender->error)
        appender->error = g_steal_pointer(&ticket->error);
    g_clear_error(&ticket->error);
    pthread_cond_signal(&appender->changed);
}

static void wait_for_change(struct appender *appender)
{
    if (lock_wait(&appender->changed, &appender->lock, clock_ms() + MEANWHILE_MS) ||
        !appender->meanwhile)
        return;
    pthread_mutex_unlock(&appender->lock);
    appender->meanwhile(appender->data);
    pthread_mutex_lock(&appender->lock);
}

static bool count_in(struct appender *appender, const struct parcel *parcel)
{
    LOCKED(&appender->lock);

    while (appender->bytes >= MOST_UNSYNCED)
        wait_for_change(appender);
    if (parcel->is_cut_short && !appender->error)
        error_set(&appender->error, "there is no memory to decode the events");
    if (appender->error)
        return false;
    appender->tickets++;
    appender->bytes += parcel->size;
    return true;
}

static bool append(struct appender *appender, struct parcel parcel, int64_t deadline_ms)
{
    if (!count_in(appender, &parcel)) {
        parcel_clear(&parcel);
        return false;
    }
    struct own_ticket *own = g_new(struct own_ticket, 1);
    *own = (struct own_ticket){{parcel, appender->input, deadline_ms, note_done}, appender};
    intake_append(appender->intake, &own->ticket);
    return true;
}

bool appender_add(struct appender *appender, struct parcel parcel)
{
    bool ok = append(appender, parcel, CLOCK_NEVER);

    intake_write(appender->intake);
    return ok;
}

bool appender_wait(struct appender *appender, GError **error)
{
    LOCKED(&appender->lock);

    while (appender->tickets > 0)
        wait_for_change(appender);
    if (!appender->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&appender->error));
    return false;
}

bool appender_submit(struct intake *intake, struct decoder *decoder, enum input_id input,
                     GError **error)
{
    struct appender appender = appender_new(intake, input);
    int64_t deadline_ms = input == INPUT_DERIVED ? 0 : clock_ms() + TICKET_PATIENCE_MS;

    append(&appender, decoder_take(decoder), deadline_ms);
    intake_write_and_sync(intake);
    return appender_wait(&appender, error);
}
