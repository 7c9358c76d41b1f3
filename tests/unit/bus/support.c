/* See support.h. */
#include "support.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 10 * 1000,
};

void emit_call(sb_bus *bus)
{
    sb_model_call_complete call = {
        .base = {.size = sizeof call, .kind = SB_KIND_MODEL_CALL_COMPLETE, .seq = 7},
    };

    sb_bus_emit(bus, &call.base);
}

void emit_custom(sb_bus *bus, const char *type)
{
    sb_bus_emit(bus, &(sb_event){.size = sizeof(sb_event), .type = sb_str_of(type)});
}

sb_status count_call(const sb_event *event, void *user)
{
    /* Relaxed, so that it hides no race from ThreadSanitizer. */
    atomic_fetch_add_explicit((atomic_int *)user, 1, memory_order_relaxed);
    return SB_OK;
}

sb_status forward_as_call(const sb_event *event, void *bus)
{
    emit_call(bus);
    return SB_OK;
}

sb_status meet(const sb_event *event, void *user)
{
    struct meeting *meeting = user;

    meeting->arrived++;
    meeting->met += await_count(&meeting->arrived, meeting->size);
    return SB_OK;
}

void meeting_register(struct meeting *meeting, sb_bus *bus, const char *type)
{
    for (int i = 0; i < meeting->size; i++)
        sb_bus_on(bus, type, meet, meeting);
}

bool meeting_succeeds(sb_bus *bus, int size)
{
    struct meeting meeting = {.size = size};

    meeting_register(&meeting, bus, "Meeting");
    emit_custom(bus, "Meeting");
    sb_bus_clear(bus, "Meeting");
    return meeting.met == size && meeting.arrived == size;
}

void sleep_ms(int ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000L}, NULL);
}

bool await_count(atomic_int *value, int wanted)
{
    for (int waited = 0; *value < wanted && waited < PATIENCE_MS; waited++)
        sleep_ms(1);
    return *value >= wanted;
}

pthread_t thread_spawn(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, argument) != 0)
        abort();
    return thread;
}

/* Sums the number after `field` in the status of the named threads, or counts them. */
static long threads_sum(const char *name, const char *field)
{
    glob_t paths;
    long sum = 0;

    if (glob("/proc/self/task/*/status", 0, NULL, &paths) != 0)
        abort();
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char status[8192];
        FILE *file = fopen(paths.gl_pathv[i], "r");

        if (!file)
            continue;
        status[fread(status, 1, sizeof status - 1, file)] = '\0';
        fclose(file);
        if (*status && strncmp(status + strlen("Name:\t"), name, strlen(name)) == 0)
            sum += field ? strtol(strstr(status, field) + strlen(field), NULL, 10) : 1;
    }
    globfree(&paths);
    return sum;
}

int threads_named(const char *name)
{
    return (int)threads_sum(name, NULL);
}

bool await_no_thread_named(const char *name)
{
    for (int waited = 0; threads_named(name) > 0 && waited < PATIENCE_MS; waited++)
        sleep_ms(1);
    return threads_named(name) == 0;
}

long thread_switches(const char *name)
{
    return threads_sum(name, "\nvoluntary_ctxt_switches:") +
           threads_sum(name, "\nnonvoluntary_ctxt_switches:");
}

static FILE *captured;
static int real_stderr;

void stderr_capture(void)
{
    captured = tmpfile();
    real_stderr = dup(STDERR_FILENO);
    dup2(fileno(captured), STDERR_FILENO);
}

const char *stderr_release(void)
{
    static char text[4096];

    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    fseek(captured, 0, SEEK_SET);
    text[fread(text, 1, sizeof text - 1, captured)] = '\0';
    fclose(captured);
    return text;
}

int line_count(const char *text)
{
    int lines = 0;

    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

bool holds_in_child(bool (*check)(sb_bus *), sb_bus *bus)
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        alarm(2 * PATIENCE_MS / 1000);
        _exit(!check(bus));
    }
    return waitpid(child, &status, 0) == child && status == 0;
}
