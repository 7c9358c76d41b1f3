#include "supervise/backtrace.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/paths.h"
#include "common/clock.h"

#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REMEMBER_MS = 600000,
    MOST_REMEMBERED = 100, /* No more are logged in that time. */
    LONGEST_ANSWER = 1 << 18,
};

/* From the digest of each trace that was logged lately to its place. */
static struct {
    pthread_mutex_t lock;
    GHashTable *places;
    int64_t since_ms;
} logged = {PTHREAD_MUTEX_INITIALIZER};

static bool is_host(const struct crash_frame *frame)
{
    return frame->file[0] == '\0';
}

/* The plugin, or a library that is not the system's. */
static bool is_authors(const struct crash_frame *frame)
{
    return frame->file[0] == '/' &&
           !g_regex_match_simple("^(/usr)?/lib(64)?/", frame->file, G_REGEX_RAW, 0);
}

/* The worker's memory is not to be trusted. How the host came to call the plugin is left out. */
static struct crash_trace *copy_frames(const struct crash_trace *shared)
{
    struct crash_trace *trace = g_memdup2(shared, sizeof *shared);
    uint32_t count = MIN(trace->count, CRASH_MOST_FRAMES);

    trace->count = count;
    for (uint32_t i = 0; i < count; i++) {
        struct crash_frame *frame = &trace->frames[i];

        frame->file[sizeof frame->file - 1] = '\0';
        if (is_authors(frame))
            trace->count = i + 1;
    }
    return trace;
}

static uint64_t digest_trace(const struct crash_trace *trace, const struct spec *spec)
{
    uint64_t digest = hash_64(spec->name, strlen(spec->name), spec->digest.low);

    for (uint32_t i = 0; i < trace->count; i++)
        digest = hash_64(&trace->frames[i].offset, sizeof trace->frames[i].offset, digest);
    return digest;
}

/* True if this trace is not to be logged. */
static bool recall(uint64_t digest, char **place)
{
    LOCKED(&logged.lock);

    if (!logged.places)
        logged.places = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    if (clock_ms() - logged.since_ms > REMEMBER_MS) {
        g_hash_table_remove_all(logged.places);
        logged.since_ms = clock_ms();
    }
    *place = g_strdup(g_hash_table_lookup(logged.places, &digest));
    return g_hash_table_contains(logged.places, &digest) ||
           g_hash_table_size(logged.places) >= MOST_REMEMBERED;
}

static void remember(uint64_t digest, const char *place)
{
    LOCKED(&logged.lock);
    g_hash_table_insert(logged.places, g_memdup2(&digest, sizeof digest), g_strdup(place));
}

static char **symbols_command(const struct crash_trace *trace, const struct spec *spec)
{
    g_autofree char *host = g_file_read_link("/proc/self/exe", NULL);
    GPtrArray *words = g_ptr_array_new();

    g_ptr_array_add(words, paths_bundled("signalbus-symbols"));
    for (uint32_t i = 0; i < trace->count; i++) {
        const struct crash_frame *frame = &trace->frames[i];

        if (is_host(frame))
            g_ptr_array_add(words, g_strdup(host ? host : "?"));
        else if (crash_file_is_copy(frame->file) && spec->image_fd < 0)
            g_ptr_array_add(words, g_strdup(spec->path));
        else
            g_ptr_array_add(words, g_strdup(frame->file));
        g_ptr_array_add(words, g_strdup_printf("%" PRIu64, frame->offset));
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, false);
}

/* The lines of signalbus-symbols: one for each frame, or fewer if it fails. */
static char **look_up_symbols(const struct crash_trace *trace, const struct spec *spec)
{
    /* With $DEBUGINFOD_URLS, libdw would go to the network. */
    static const char *const no_environment[] = {NULL};
    g_auto(GStrv) command = symbols_command(trace, spec);
    g_autofree char *answer = g_malloc0(LONGEST_ANSWER + 1);
    int output;
    GPid pid;

    if (g_spawn_async_with_pipes_and_fds(
            NULL, (const char *const *)command, no_environment,
            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES,
            NULL, NULL, spec->image_fd, -1, -1, NULL, NULL, 0, &pid, NULL, &output, NULL, NULL)) {
        io_read(output, answer, LONGEST_ANSWER);
        close(output);
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    }
    return g_strsplit(answer, "\n", -1);
}

static char *name_file(const struct crash_frame *frame, const struct spec *spec)
{
    if (is_host(frame))
        return g_strdup("signalbus");
    return g_path_get_basename(crash_file_is_copy(frame->file) ? spec->path : frame->file);
}

/* `names` has the functions at this address, with tabs between; more than one if inlined. */
static void log_frame(const struct crash_frame *frame, const char *names, const struct spec *spec)
{
    g_autofree char *file = name_file(frame, spec);
    g_auto(GStrv) functions = g_strsplit(names, "\t", -1);

    if (!*names)
        log_line("plugin %s:     %s+0x%" PRIx64, spec->name, file, frame->offset);
    for (char **function = functions; *function; function++)
        log_line("plugin %s:     %s (%s)", spec->name, *function, file);
    if (frame->repeats > 0)
        log_line("plugin %s:     the same %" PRIu64 " more times", spec->name, frame->repeats);
}

/* The first of `names` that is not a standard library's, or NULL. */
static char *find_own_function(const char *names)
{
    g_auto(GStrv) functions = g_strsplit(names, "\t", -1);

    for (char **function = functions; *function; function++) {
        if (!strstr(*function, " at <"))
            return g_strdup(*function);
    }
    return NULL;
}

static char *log_trace(const struct crash_trace *trace, const struct spec *spec)
{
    g_auto(GStrv) lines = look_up_symbols(trace, spec);
    char *place = NULL;

    log_line("plugin %s: backtrace, innermost call first:", spec->name);
    for (uint32_t i = 0; i < trace->count; i++) {
        const char *names = i < g_strv_length(lines) ? lines[i] : "";

        log_frame(&trace->frames[i], names, spec);
        if (!place && is_authors(&trace->frames[i]))
            place = find_own_function(names);
    }
    return place;
}

char *backtrace_report(const struct crash_trace *shared, const struct spec *spec)
{
    g_autofree struct crash_trace *trace = copy_frames(shared);
    uint64_t digest = digest_trace(trace, spec);
    char *place = NULL;

    if (trace->count == 0 || recall(digest, &place))
        return place;
    place = log_trace(trace, spec);
    remember(digest, place);
    return place;
}
