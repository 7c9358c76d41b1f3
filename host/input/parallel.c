/* Reads a file with several threads, since decoding is most of the work.
 *
 * Each thread takes a piece of whole lines, and decodes it on the bet that it
 * holds nothing but whole, good events. Then the pieces take turns, in order.
 * One that lost the bet goes through the stream's own decoding instead, so the
 * result is always that of a single thread.
 */
#include "base/error.h"
#include "base/lock.h"
#include "input/file.h"

#include <sched.h>
#include <signalbus/text.h>

enum {
    MOST_THREADS = 4,
    LEAST_BYTES_A_THREAD = 1 << 20,
    PIECES_WITHOUT_BETS = 8, /* After a lost one, since the next is then likely lost too. */
};

struct crew {
    struct input_file *file;
    struct intake *intake;
    input_gate gate;
    void *gate_data;
    atomic_bool ended;
    _Atomic uint64_t next_bet; /* The first piece that is worth one. */

    pthread_mutex_t read_lock;
    GString *carried; /* The start of a line that the last piece left. */
    bool mid_line;    /* The last piece had no newline to end at. */
    uint64_t pieces_read;
    GError *read_error;

    pthread_mutex_t turn_lock;
    pthread_cond_t turn_changed;
    uint64_t pieces_done;
    GError *submit_error;
};

struct piece {
    GString *text;
    uint64_t number;
    bool is_last;
};

/* Stopping at the size that it had ends the job even if a plugin appends to this very file. */
static bool read_more(struct crew *crew, struct piece *piece)
{
    struct input_file *file = crew->file;
    ssize_t count =
        stream_read_onto(piece->text, file->fd, file->size ? file->size - file->read : SIZE_MAX);

    if (count < 0 && errno != EAGAIN)
        return error_set_errno(&crew->read_error, "cannot read %s", file->name);
    file->read += (size_t)MAX(count, 0);
    piece->is_last = count == 0 || (file->size && file->read == file->size);
    return true;
}

/* A line that is longer than a piece decodes fastest whole, unless it is an array. */
static bool is_part_of_one_event(const struct crew *crew, const struct piece *piece)
{
    const GString *text = piece->text;

    return crew->file->size && !crew->mid_line && !piece->is_last && text->str[0] == '{' &&
           text->len <= EVENT_MAX_BYTES && !memchr(text->str, '\n', text->len);
}

static bool read_piece(struct crew *crew, struct piece *piece)
{
    GString *text = g_string_truncate(piece->text, 0);
    LOCKED(&crew->read_lock);
    bool ok = !crew->ended && crew->gate(crew->file, crew->gate_data);

    sb_text_add(text, crew->carried->str, crew->carried->len);
    while (ok && (ok = read_more(crew, piece)) && is_part_of_one_event(crew, piece))
        ;
    if (!ok || piece->is_last)
        crew->ended = true;
    if (!ok)
        return false;
    piece->number = crew->pieces_read++;

    /* A pipe's unfinished line may be a whole event, which should not wait for more. */
    const char *newline =
        crew->file->size && !piece->is_last ? memrchr(text->str, '\n', text->len) : NULL;
    size_t kept = newline ? (size_t)(newline + 1 - text->str) : text->len;
    crew->mid_line = !newline;
    sb_text_add(g_string_truncate(crew->carried, 0), text->str + kept, text->len - kept);
    g_string_truncate(text, kept);
    return true;
}

static bool take_turn(struct crew *crew, const struct piece *piece, struct decoder *decoder,
                      const struct source *trial)
{
    struct stream *stream = &crew->file->stream;

    if (trial && stream_is_at_rest(stream))
        return stream_submit_trial(stream, crew->intake, decoder, trial, &crew->submit_error);
    stream_add(stream, sb_text_view(piece->text));
    return stream_submit(stream, crew->intake, piece->is_last, &crew->submit_error);
}

static void decode_piece(struct crew *crew, const struct piece *piece)
{
    struct decoder *decoder = intake_borrow(crew->intake);
    struct source trial = {.stamp = crew->file->stream.source.stamp};
    bool bets = piece->number >= crew->next_bet && !piece->is_last;
    bool won = bets && decoder_try(decoder, &trial, sb_text_view(piece->text));

    if (bets && !won)
        crew->next_bet = piece->number + PIECES_WITHOUT_BETS;
    pthread_mutex_lock(&crew->turn_lock);
    while (crew->pieces_done != piece->number)
        pthread_cond_wait(&crew->turn_changed, &crew->turn_lock);
    if (!crew->submit_error && !take_turn(crew, piece, decoder, won ? &trial : NULL))
        crew->ended = true;
    crew->pieces_done++;
    pthread_mutex_unlock(&crew->turn_lock);
    pthread_cond_broadcast(&crew->turn_changed);
    intake_return(crew->intake, decoder);
}

static void *work(void *crew)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct piece piece = {text};

    while (read_piece(crew, &piece))
        decode_piece(crew, &piece);
    return NULL;
}

static size_t thread_count(const struct input_file *file)
{
    cpu_set_t allowed;
    size_t processors =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;

    /* A spare one works while another waits for its turn. */
    size_t most = processors > 1 ? MIN(processors + 1, MOST_THREADS) : 1;
    return CLAMP(file->size / LEAST_BYTES_A_THREAD, 1, most);
}

bool input_file_read(struct input_file *file, struct intake *intake, input_gate gate, void *data,
                     GError **error)
{
    g_autoptr(GString) carried = g_string_new(NULL);
    size_t count = thread_count(file);
    pthread_t threads[MOST_THREADS];
    struct crew crew = {file,
                        intake,
                        gate,
                        data,
                        .next_bet = count > 1 ? 1 : UINT64_MAX,
                        .read_lock = PTHREAD_MUTEX_INITIALIZER,
                        .carried = carried,
                        .turn_lock = PTHREAD_MUTEX_INITIALIZER,
                        .turn_changed = PTHREAD_COND_INITIALIZER};

    for (size_t i = 1; i < count; i++)
        threads[i] = thread_start(work, &crew);
    work(&crew);
    for (size_t i = 1; i < count; i++)
        pthread_join(threads[i], NULL);

    GError *cause = crew.submit_error ? crew.submit_error : g_steal_pointer(&crew.read_error);
    g_clear_error(&crew.read_error);
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}
