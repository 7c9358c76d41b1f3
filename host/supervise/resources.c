#include "supervise/resources.h"

#include <glib.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Counted after the name in /proc/PID/stat: user and system time, then its children's. */
    FIRST_TIME_FIELD = 12,
    TIME_FIELDS = 4,
    MOST_PROCESSES = 4096,
};

/* "" if it cannot be read. Free it. */
static char *read_proc(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text;

    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static uint64_t read_memory(pid_t pid)
{
    static const char *const keys[] = {"\nRssAnon:", "\nRssShmem:", "\nVmSwap:"};
    g_autofree char *status = read_proc(pid, "status");
    uint64_t kib = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *line = strstr(status, keys[i]);

        if (line)
            kib += g_ascii_strtoull(line + strlen(keys[i]), NULL, 10);
    }
    return kib << 10;
}

static uint64_t read_cpu_ms(pid_t pid)
{
    g_autofree char *stat = read_proc(pid, "stat");
    const char *name_end = strrchr(stat, ')');
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end : "", " ", -1);
    uint64_t ticks = 0;

    if (g_strv_length(fields) < FIRST_TIME_FIELD + TIME_FIELDS)
        return 0;
    for (int i = 0; i < TIME_FIELDS; i++)
        ticks += g_ascii_strtoull(fields[FIRST_TIME_FIELD + i], NULL, 10);
    return ticks * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
}

/* The kernel lists them by the thread that started them. */
static void add_children(GArray *pids, pid_t pid)
{
    g_autofree char *tasks = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) listing = g_dir_open(tasks, 0, NULL);

    for (const char *task; listing && (task = g_dir_read_name(listing));) {
        g_autofree char *name = g_strdup_printf("task/%s/children", task);
        g_autofree char *list = read_proc(pid, name);
        char *at = list;

        for (pid_t child; (child = (pid_t)strtol(at, &at, 10)) > 0;)
            g_array_append_val(pids, child);
    }
}

struct resources resources_of_process(pid_t pid)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
    struct resources sum = {0};

    g_array_append_val(pids, pid);
    for (guint i = 0; i < MIN(pids->len, MOST_PROCESSES); i++) {
        pid_t member = g_array_index(pids, pid_t, i);

        sum.memory_bytes += read_memory(member);
        sum.cpu_ms += read_cpu_ms(member);
        add_children(pids, member);
    }
    return sum;
}

struct resources resources_of_thread(clockid_t cpu_clock)
{
    struct timespec used = {0};

    clock_gettime(cpu_clock, &used);
    return (struct resources){.cpu_ms = (uint64_t)(used.tv_sec * 1000 + used.tv_nsec / 1000000)};
}
