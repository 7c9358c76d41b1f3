/* A large file is read by several threads, since decoding is most of the work.
 *
 * Each thread takes a piece of whole lines, and decodes it on the bet that it
 * holds nothing but whole, good events. Then the pieces take turns, in order.
 * One that lost the bet goes through the stream's own decoding instead, so the
 * result is always that of a single thread.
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

/* What the threads of one reading share. */
struct readers {
    struct reading *reading;
    struct appender *appender;
    struct source fresh_source; /* For trials. */
    atomic_bool ended;
    _Atomic uint64_t next_bet; /* The first piece that is worth one. */

    pthread_mutex_t read_lock;
    GString *carried; /* The start of a line that the last piece left. */
    bool mid_line;    /* The last piece had no newline to end at. */
    uint64_t pieces_read;
    uint64_t next_offset;
    GError *read_error;

    pthread_mutex_t turn_lock;
    pthread_cond_t turn_changed;
    uint64_t pieces_done;
};

struct piece {
    GString *text;
    uint64_t number;
    uint64_t offset; /* In the stream. */
    bool is_last;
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
        return error_set(&readers->read_error, "cannot read %s: %s", reading->name,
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
    sb_text_add(g_string_truncate(readers->carried, 0), text->str + kept, text->len - kept);
    g_string_truncate(text, kept);
}

static bool read_piece(struct readers *readers, struct piece *piece)
{
    const struct reading *reading = readers->reading;
    GString *text = g_string_truncate(piece->text, 0);
    LOCKED(&readers->read_lock);
    bool ok = !readers->ended && reading->gate(reading, reading->gate_data);

    sb_text_add(text, readers->carried->str, readers->carried->len);
    while (ok && (ok = read_more(readers, piece)) && is_part_of_one_event(readers, piece))
        ;
    if (!ok || piece->is_last)
        readers->ended = true;
    if (!ok)
        return false;
    carry_last_line(readers, piece);
    piece->number = readers->pieces_read++;
    piece->offset = readers->next_offset;
    readers->next_offset += text->len;
    return true;
}

static bool place_bet(struct readers *readers, const struct piece *piece, struct source *trial,
                      struct parcel *parcel)
{
    struct intake *intake = readers->appender->intake;

    if (piece->number < readers->next_bet || piece->is_last)
        return false;
    struct decoder *decoder = intake_borrow(intake);
    trial->consumed = piece->offset;
    bool won = decoder_try(decoder, trial, sb_text_view(piece->text));
    *parcel = decoder_take(decoder);
    intake_return(intake, decoder);
    if (!won)
        readers->next_bet = piece->number + PIECES_WITHOUT_BETS;
    return won;
}

/* `trial` is NULL unless `parcel` is that of a bet that was won. */
static void take_turn(struct readers *readers, const struct piece *piece,
                      const struct source *trial, struct parcel parcel)
{
    struct stream *stream = readers->reading->stream;

    if (trial && stream_is_at_rest(stream)) {
        stream_adopt_trial(stream, trial, &parcel);
    } else {
        parcel_clear(&parcel);
        stream_add(stream, sb_text_view(piece->text));
        parcel = stream_decode(stream, readers->appender->intake, (struct claim){0},
                               piece->is_last && readers->reading->ends_stream);
    }
    if (!appender_add(readers->appender, parcel))
        readers->ended = true;
}

static void decode_piece(struct readers *readers, const struct piece *piece)
{
    struct source trial = readers->fresh_source;
    struct parcel parcel = {0};
    bool won = place_bet(readers, piece, &trial, &parcel);

    pthread_mutex_lock(&readers->turn_lock);
    while (readers->pieces_done != piece->number)
        pthread_cond_wait(&readers->turn_changed, &readers->turn_lock);
    take_turn(readers, piece, won ? &trial : NULL, parcel);
    readers->pieces_done++;
    pthread_mutex_unlock(&readers->turn_lock);
    pthread_cond_broadcast(&readers->turn_changed);
}

static void *work(void *readers)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct piece piece = {text};

    while (read_piece(readers, &piece))
        decode_piece(readers, &piece);
    return NULL;
}

static size_t thread_count(const struct reading *reading)
{
    size_t processors = processors_allowed();

    /* A spare one works while another waits for its turn. */
    size_t most = processors > 1 ? MIN(processors + 1, MOST_THREADS) : 1;
    return CLAMP(reading->size / LEAST_BYTES_A_THREAD, 1, most);
}

/* This thread is one of them, and does it alone if no other can be had. */
static void work_together(struct readers *readers, size_t count)
{
    pthread_t threads[MOST_THREADS];
    size_t started = 0;

    while (started + 1 < count && pthread_create(&threads[started], NULL, work, readers) == 0)
        started++;
    work(readers);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

bool reading_run(struct reading *reading, struct appender *appender, GError **error)
{
    struct stream *stream = reading->stream;
    g_autoptr(GString) carried = g_string_new(NULL);
    size_t count = thread_count(reading);
    struct readers readers = {
        .reading = reading,
        .appender = appender,
        .fresh_source = {.stamp = stream->source.stamp, .seed = stream->source.seed},
        .next_bet = count > 1 ? 1 : UINT64_MAX,
        .read_lock = PTHREAD_MUTEX_INITIALIZER,
        .carried = carried,
        .next_offset = stream->source.consumed + stream_unread_size(stream),
        .turn_lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_changed = PTHREAD_COND_INITIALIZER,
    };

    work_together(&readers, count);
    if (carried->len > 0)
        stream_add(stream, sb_text_view(carried));
    if (readers.read_error)
        g_propagate_error(error, readers.read_error);
    return !readers.read_error;
}
