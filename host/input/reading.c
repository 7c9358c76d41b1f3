/* Much input is read by several threads, since decoding is most of the work.
 *
 * Each thread takes the next piece of whole lines, from whichever file has come up, and does
 * what it can alone. It decodes the piece on the bet that it holds nothing but whole, good
 * events; where that fails, as in a session, it only parses it. Then the pieces take turns, in
 * order. One without a won bet goes through the stream's own decoding, so the result is always
 * that of a single thread.
 */
#include "input/reading.h"

#include "base/error.h"
#include "base/lock.h"
#include "base/processors.h"
#include "input/decompressor.h"

#include <signalbus/text.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 256 << 10, /* Text and records of this much stay in the processor's cache. */
    MOST_THREADS = 4,
    LEAST_BYTES_A_THREAD = 1 << 20,
    PIECES_WITHOUT_BETS = 8, /* After a lost one, since the next is then likely lost too. */
};

/* What the threads share. */
struct readers {
    struct reading_series series;
    struct appender *appender;
    _Atomic uint64_t next_bet; /* The first piece that is worth one. */

    pthread_mutex_t read_lock;
    struct reading *reading; /* NULL between two. */
    bool has_ended;
    GString *carried; /* The start of a line that the last piece left. */
    bool mid_line;    /* The last piece had no newline to end at. */
    uint64_t pieces_read;
    uint64_t next_offset;
    uint64_t total_size; /* Of the readings so far. */
    pthread_t helpers[MOST_THREADS - 1];
    size_t helper_count;
    size_t most_threads; /* 0 until it is needed. */

    pthread_mutex_t turn_lock;
    pthread_cond_t turn_changed;
    uint64_t pieces_done;
};

struct piece {
    struct reading *reading;
    GString *text;
    uint64_t number;
    uint64_t offset; /* In the stream. */
    bool is_first;
    bool is_last;
    bool may_go_ahead; /* It is worth working on before its turn. */
    bool is_leftover;  /* The reading has stopped early, and this is its unfinished line. */
    GError *error;
};

static bool read_more(struct readers *readers, struct piece *piece)
{
    struct reading *reading = readers->reading;
    size_t wanted = reading->size ? MIN(reading->size - reading->done, PIECE_SIZE) : PIECE_SIZE;
    char *room = sb_text_reserve(piece->text, wanted);
    ssize_t count = reading->read ? reading->read(reading->read_data, room, wanted)
                                  : TEMP_FAILURE_RETRY(read(reading->fd, room, wanted));

    sb_text_end(piece->text, room + MAX(count, 0));
    if (count < 0 && errno != EAGAIN)
        return error_set(&piece->error, "cannot read %s: %s", reading->name,
                         decompressor_strerror(errno));
    reading->done += (size_t)MAX(count, 0);
    piece->is_last = count == 0 || (reading->size && reading->done == reading->size);
    return true;
}

/* A line that is longer than a piece decodes fastest whole, unless it is an array. */
static bool is_part_of_one_event(const struct readers *readers, const struct piece *piece)
{
    const GString *text = piece->text;

    return readers->reading->size && !readers->mid_line && !piece->is_last && text->str[0] == '{' &&
           text->len <= EVENT_MAX_BYTES && !memchr(text->str, '\n', text->len);
}

/* A pipe's unfinished line may be a whole event, which should not wait for more. */
static void carry_last_line(struct readers *readers, struct piece *piece)
{
    GString *text = piece->text;
    bool may_carry = readers->reading->size && !piece->is_last;
    const char *newline = may_carry ? memrchr(text->str, '\n', text->len) : NULL;
    size_t kept = newline ? (size_t)(newline + 1 - text->str) : text->len;

    readers->mid_line = !newline;
    sb_text_add(readers->carried, text->str + kept, text->len - kept);
    g_string_truncate(text, kept);
}

static void *work(void *readers);

/* A spare one works while another waits for its turn. */
static size_t most_threads(void)
{
    size_t processors = processors_allowed();

    return processors > 1 ? MIN(processors + 1, MOST_THREADS) : 1;
}

/* The first thread does it alone if no other can be had. */
static void add_helpers(struct readers *readers)
{
    size_t wanted = readers->total_size / LEAST_BYTES_A_THREAD;

    if (wanted > 1 && !readers->most_threads)
        readers->most_threads = most_threads();
    while (readers->helper_count + 1 < MIN(wanted, readers->most_threads) &&
           pthread_create(&readers->helpers[readers->helper_count], NULL, work, readers) == 0)
        readers->helper_count++;
}

static bool start_reading(struct readers *readers)
{
    struct reading *reading =
        readers->has_ended ? NULL : readers->series.next(readers->series.data);

    readers->has_ended = !reading;
    if (!reading)
        return false;
    readers->reading = reading;
    readers->mid_line = false;
    readers->next_offset = reading->stream->source.consumed + stream_unread_size(reading->stream);
    readers->total_size += reading->size;
    add_helpers(readers);
    return true;
}

static void read_text(struct readers *readers, struct piece *piece)
{
    const struct reading *reading = piece->reading;
    size_t carried = readers->carried->len;
    bool ok = !reading->is_refused && reading->gate(reading, reading->gate_data);

    sb_text_add(piece->text, readers->carried->str, carried);
    g_string_truncate(readers->carried, 0);
    while (ok && (ok = read_more(readers, piece)) && is_part_of_one_event(readers, piece))
        ;
    piece->is_leftover = !ok;
    if (ok)
        carry_last_line(readers, piece);
    else
        g_string_truncate(piece->text, carried);
}

/* False when the series has ended. */
static bool read_piece(struct readers *readers, struct piece *piece)
{
    LOCKED(&readers->read_lock);
    bool is_first = !readers->reading;

    if (is_first && !start_reading(readers))
        return false;
    *piece = (struct piece){
        .reading = readers->reading,
        .text = g_string_truncate(piece->text, 0),
        .number = readers->pieces_read++,
        .offset = readers->next_offset,
        .is_first = is_first,
    };
    read_text(readers, piece);
    piece->may_go_ahead = readers->helper_count > 0 && piece->reading->size && !piece->is_leftover;
    readers->next_offset += piece->text->len;
    if (piece->is_last || piece->is_leftover)
        readers->reading = NULL;
    return true;
}

/* What a thread has made of a piece before its turn. */
struct head_start {
    bool has_won; /* Then the next two are those of the bet. */
    struct source trial;
    struct parcel parcel;
    struct parsed *parsed; /* Or NULL. */
};

static void place_bet(struct readers *readers, const struct piece *piece, struct head_start *start)
{
    struct intake *intake = readers->appender->intake;
    const struct source *source = &piece->reading->stream->source;

    if (piece->number < readers->next_bet || piece->is_first || piece->is_last)
        return;
    struct decoder *decoder = intake_borrow(intake);
    start->trial = (struct source){.stamp = source->stamp,
                                   .seed = source->seed,
                                   .waiting_end = source->waiting_end,
                                   .consumed = piece->offset};
    start->has_won = decoder_try(decoder, &start->trial, sb_text_view(piece->text));
    start->parcel = decoder_take(decoder);
    intake_return(intake, decoder);
    if (!start->has_won)
        readers->next_bet = piece->number + PIECES_WITHOUT_BETS;
}

static void deliver(struct readers *readers, const struct piece *piece, struct head_start *start)
{
    struct reading *reading = piece->reading;
    struct stream *stream = reading->stream;
    struct parcel parcel = start->parcel;

    if (start->has_won && stream_is_at_rest(stream)) {
        stream_adopt_trial(stream, &start->trial, &parcel);
    } else {
        parcel_clear(&parcel);
        parcel = stream_decode_more(stream, readers->appender->intake, sb_text_view(piece->text),
                                    start->parsed, piece->is_last && reading->ends_stream);
    }
    if (!appender_add(readers->appender, parcel))
        reading->is_refused = true;
}

static void take_turn(struct readers *readers, const struct piece *piece, struct head_start *start)
{
    pthread_mutex_lock(&readers->turn_lock);
    while (readers->pieces_done != piece->number)
        pthread_cond_wait(&readers->turn_changed, &readers->turn_lock);
    if (!piece->is_leftover)
        deliver(readers, piece, start);
    else if (piece->text->len > 0)
        stream_add(piece->reading->stream, sb_text_view(piece->text));
    if (piece->is_last || piece->is_leftover)
        readers->series.finish(piece->reading, piece->error, readers->series.data);
    readers->pieces_done++;
    pthread_mutex_unlock(&readers->turn_lock);
    pthread_cond_broadcast(&readers->turn_changed);
}

static void *work(void *readers)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct parsed parsed = parsed_new();
    struct piece piece = {.text = text};

    while (read_piece(readers, &piece)) {
        struct head_start start = {0};

        if (piece.may_go_ahead)
            place_bet(readers, &piece, &start);
        if (piece.may_go_ahead && !start.has_won) {
            parsed_fill(&parsed, sb_text_view(text));
            start.parsed = &parsed;
        }
        take_turn(readers, &piece, &start);
    }
    parsed_clear(&parsed);
    return NULL;
}

void reading_run_series(struct reading_series series, struct appender *appender)
{
    g_autoptr(GString) carried = g_string_new(NULL);
    struct readers readers = {
        .series = series,
        .appender = appender,
        .read_lock = PTHREAD_MUTEX_INITIALIZER,
        .carried = carried,
        .turn_lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_changed = PTHREAD_COND_INITIALIZER,
    };

    work(&readers);
    for (size_t i = 0; i < readers.helper_count; i++)
        pthread_join(readers.helpers[i], NULL);
}

/* A series of one. */
struct single {
    struct reading *reading;
    GError *error;
};

static struct reading *take_single(void *data)
{
    struct single *single = data;

    return g_steal_pointer(&single->reading);
}

static void keep_error(struct reading *reading, GError *error, void *single)
{
    ((struct single *)single)->error = error;
}

bool reading_run(struct reading *reading, struct appender *appender, GError **error)
{
    struct single single = {reading};

    reading_run_series((struct reading_series){take_single, keep_error, &single}, appender);
    if (!single.error)
        return true;
    g_propagate_error(error, single.error);
    return false;
}
