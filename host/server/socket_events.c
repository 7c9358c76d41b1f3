#include "server/socket_events.h"

#include "common/clock.h"

#include <sys/ioctl.h>

enum {
    MOST_INCOMING = 1 << 20, /* Read ahead while the piece before is decoded. */
    MOST_UNSYNCED = 4 << 20,
    MOST_SLACK = 4 /* A buffer may be so many times the size of its text. */
};

struct socket_events {
    struct connection *connection;
    struct receipt receipt; /* The decoding thread's, while `is_decoding`. */
    GString *incoming;      /* NULL if nothing waits to be decoded. */
    size_t stream_size;     /* Of the text that the stream holds. */
    size_t stream_room;     /* Of its buffer, when it was last decoded. */
    struct claim claim;     /* For all text. */

    struct decoding decoding;
    struct task decoded;
    bool is_decoding;
    bool is_last_piece;
    bool is_cut_short;
    uint64_t parcel_size;

    bool has_ended;
    bool is_waiting_for_memory;
    GList turn;             /* In the server's `socket_turns`, if its data is set. */
    uint64_t turn_consumed; /* As of when it joined those. */
    unsigned tickets;
    uint64_t unsynced;
    uint64_t consumed;   /* As of `progress_ms`. */
    int64_t progress_ms; /* When an event last began or ended. */
    struct admitted counts;
    char *problem; /* Why the rest is not taken. */
};

/* One piece of the stream, on its way to the journal. */
struct socket_ticket {
    struct ticket ticket;
    struct socket_events *events;
    struct task task;
};

static void go_on(struct socket_events *events);

static void give_up(struct socket_events *events, const char *problem)
{
    if (!events->problem)
        events->problem = g_strdup(problem);
}

/* A piece's ticket may be done before the loop hears that it was decoded, or after. */
static bool is_working(const struct socket_events *events)
{
    return events->is_decoding || events->tickets > 0;
}

static void count_ticket(struct task *task)
{
    g_autofree struct socket_ticket *own = CONTAINER_OF(task, struct socket_ticket, task);
    struct socket_events *events = own->events;
    g_autoptr(GError) error = own->ticket.error;

    /* The time that the journal made it wait is not the client's. */
    if (own->ticket.parcel.size > 0)
        events->progress_ms = clock_ms();
    events->tickets--;
    events->unsynced -= own->ticket.parcel.size;
    events->counts.accepted += own->ticket.counts.accepted;
    events->counts.duplicates += own->ticket.counts.duplicates;
    if (error)
        give_up(events, "signalbus is stopping, and the journal cannot take the rest");
    go_on(events);
    connection_release(events->connection);
}

static void note_synced(struct ticket *ticket)
{
    struct socket_ticket *own = (struct socket_ticket *)ticket;

    loop_post(own->events->connection->port->loop, &own->task, count_ticket);
}

static void note_decoded(struct task *task)
{
    struct socket_events *events = CONTAINER_OF(task, struct socket_events, decoded);
    const struct stream *stream = &events->receipt.stream;

    events->is_decoding = false;
    events->unsynced += events->parcel_size;
    events->stream_size = stream_unread_size(stream);
    events->stream_room = stream->unread ? stream->unread->allocated_len : 0;
    if (stream->source.consumed > events->consumed)
        events->progress_ms = clock_ms();
    events->consumed = stream->source.consumed;
    if (events->is_cut_short)
        give_up(events, "there is no memory to decode the rest");
    go_on(events);
    connection_release(events->connection);
}

/* The first bytes of the next event must not keep the room that a large one needed. */
static void shrink_buffer(struct stream *stream)
{
    if (!stream->unread || stream->unread->allocated_len <= MOST_SLACK * stream->unread->len)
        return;
    g_autoptr(GString) roomy = g_steal_pointer(&stream->unread);
    stream_add(stream, sb_text_view(roomy));
}

/* It appends before it tells the loop, or the next piece could overtake this one. */
static void decode_piece(struct decoding *decoding)
{
    struct socket_events *events = CONTAINER_OF(decoding, struct socket_events, decoding);
    struct server *server = decoding->server;
    struct claim claim = {&server->memory, .may_overdraw = true};
    struct parcel parcel =
        stream_decode(&events->receipt.stream, server->intake, claim, events->is_last_piece);
    struct socket_ticket *own = g_new(struct socket_ticket, 1);

    *own = (struct socket_ticket){{parcel, INPUT_SOCKET, CLOCK_NEVER, note_synced}, events};
    shrink_buffer(&events->receipt.stream);
    events->is_cut_short = parcel.is_cut_short;
    events->parcel_size = parcel.size;
    intake_append(server->intake, &own->ticket);
    loop_post(server->loop, &events->decoded, note_decoded);
}

static void start_decoding(struct socket_events *events)
{
    struct stream *stream = &events->receipt.stream;
    g_autoptr(GString) incoming = g_steal_pointer(&events->incoming);
    size_t fresh = incoming ? incoming->len : 0;

    if (!stream->unread)
        stream->unread = g_steal_pointer(&incoming);
    else if (incoming)
        stream_add(stream, sb_text_view(incoming));
    events->stream_size += fresh;
    events->is_last_piece = events->has_ended;
    events->is_decoding = true;
    events->decoding.decode = decode_piece;
    if (!server_decode(server_of(events->connection), &events->decoding, events->stream_size)) {
        events->is_decoding = false;
        give_up(events, "there is no thread to decode the rest");
        return;
    }
    events->tickets++;
    connection_hold(events->connection); /* For note_decoded(). */
    connection_hold(events->connection); /* For count_ticket(). */
}

static size_t text_size(const struct socket_events *events)
{
    return events->stream_size + (events->incoming ? events->incoming->len : 0);
}

static size_t buffer_size(const struct socket_events *events)
{
    return MAX(events->stream_size, events->stream_room) +
           (events->incoming ? events->incoming->allocated_len : 0);
}

static bool has_unread_bytes(const struct socket_events *events)
{
    int count = 0;

    return ioctl(events->connection->watch.fd, FIONREAD, &count) == 0 && count > 0;
}

static GQueue *turns_of(const struct socket_events *events)
{
    return &server_of(events->connection)->socket_turns;
}

static void leave_turns(struct socket_events *events)
{
    if (events->turn.data)
        g_queue_unlink(turns_of(events), &events->turn);
    events->turn.data = NULL;
}

/* Unfinished events can use up max_buffered, and then none would ever end. So while it
 * is spent, clients take turns: the first reads on until one more event is synced. */
static bool has_the_turn(struct socket_events *events)
{
    if (!is_working(events) && events->consumed > events->turn_consumed)
        leave_turns(events);
    if (!events->turn.data && (text_size(events) > 0 || has_unread_bytes(events))) {
        events->turn.data = events;
        events->turn_consumed = events->consumed;
        g_queue_push_tail_link(turns_of(events), &events->turn);
    }
    return turns_of(events)->head == &events->turn;
}

static void send_receipt(struct socket_events *events)
{
    struct connection *connection = events->connection;

    if (events->problem)
        receipt_write_error(events->problem, connection->out);
    receipt_write(&events->receipt, events->counts, connection->out);
    stream_clear(&events->receipt.stream);
    claim_release(&events->claim);
    leave_turns(events);
    connection_finish(connection);
}

static int64_t timeout_ms(const struct socket_events *events)
{
    return events->progress_ms + server_of(events->connection)->policy->request_timeout_ms;
}

/* Time runs out only in the middle of an event, and not while the journal holds
 * it up. Between events it may be quiet for any time, unless its place is needed. */
static void set_deadlines(struct socket_events *events)
{
    struct connection *connection = events->connection;
    bool is_ours_to_move = is_working(events);

    connection->deadline_ms = connection->yields_ms = CLOCK_NEVER;
    if (events->is_waiting_for_memory)
        connection->deadline_ms = 0; /* So that each tick looks again. */
    else if (!is_ours_to_move && text_size(events) > 0)
        connection->deadline_ms = timeout_ms(events);
    else if (!is_ours_to_move)
        connection->yields_ms = timeout_ms(events);
}

static void pace_reading(struct socket_events *events)
{
    struct connection *connection = events->connection;
    bool is_ahead = events->incoming && events->incoming->len >= MOST_INCOMING;

    claim_resize(&events->claim, buffer_size(events));
    bool is_spent = quota_is_spent(events->claim.quota);
    if (!is_spent)
        leave_turns(events);
    events->is_waiting_for_memory = is_spent && !has_the_turn(events);
    set_deadlines(events);
    if (is_ahead || events->is_waiting_for_memory || (is_spent && is_working(events)) ||
        events->problem)
        connection_pause(connection);
    else
        connection_resume(connection);
}

static bool has_more_to_decode(const struct socket_events *events)
{
    return !events->problem && (events->incoming || (events->has_ended && !events->is_last_piece));
}

static void wake_next_in_turn(GQueue *turns)
{
    struct socket_events *next = g_queue_peek_head(turns);

    if (next && next->is_waiting_for_memory && connection_is_open(next->connection))
        pace_reading(next);
}

static void go_on(struct socket_events *events)
{
    if (!connection_is_open(events->connection))
        return;
    if (!events->is_decoding && events->unsynced < MOST_UNSYNCED && has_more_to_decode(events))
        start_decoding(events);
    if (!is_working(events) && (events->problem || events->is_last_piece))
        send_receipt(events);
    else
        pace_reading(events);
    wake_next_in_turn(turns_of(events));
}

void socket_events_take(struct socket_events *events, sb_str data)
{
    if (text_size(events) == 0)
        events->progress_ms = clock_ms();
    if (!events->incoming)
        events->incoming = g_string_new(NULL);
    sb_text_add(events->incoming, data.ptr, data.len);
    go_on(events);
}

void socket_events_end(struct socket_events *events)
{
    events->has_ended = true;
    go_on(events);
}

void socket_events_check_time(struct socket_events *events)
{
    /* It is not the client that stalls, if we leave what it has sent unread. */
    if (events->is_waiting_for_memory && has_unread_bytes(events))
        events->progress_ms = clock_ms();
    bool is_late = !is_working(events) && clock_ms() >= timeout_ms(events);
    if (is_late && text_size(events) > 0)
        give_up(events, "an event did not end within request_timeout");
    else if (is_late && !events->is_waiting_for_memory)
        give_up(events, "this connection was idle, and another client needed its place");
    go_on(events);
}

struct socket_events *socket_events_new(struct connection *connection)
{
    struct socket_events *events = g_new(struct socket_events, 1);

    *events = (struct socket_events){
        .connection = connection,
        .claim = {&server_of(connection)->memory, .may_overdraw = true},
        .progress_ms = clock_ms(),
    };
    receipt_init(&events->receipt, "socket");
    connection->read_size = LOOP_BUFFER_SIZE;
    return events;
}

void socket_events_free(struct socket_events *events)
{
    if (!events)
        return;
    leave_turns(events);
    receipt_clear(&events->receipt);
    if (events->incoming)
        g_string_free(events->incoming, true);
    claim_release(&events->claim);
    g_free(events->problem);
    g_free(events);
}
