/* The keys of [host], and the defaults that depend on who runs the daemon. */
#include "config/config.h"

#include <pwd.h>
#include <unistd.h>

// clang-format off
const sb_option host_options[] = {
    {"include", SB_OPT_TEXT, .help = "More INI files to read: patterns, with commas between."},
    {"timezone", SB_OPT_TEXT, .fallback = "UTC", .help = "The zone of event times that name none."},
    {"dedup_window", SB_OPT_INT, .fallback = "4000000", .help = "How many of the latest ids are remembered."},
    {"call_memory", SB_OPT_SIZE, .fallback = "256MiB", .help = "The most memory for the latest calls and spans, to know their copies and runs."},
    {"session_timeout", SB_OPT_DURATION, .fallback = "15m", .help = "How long a coding CLI's session is quiet before it ends."},
    {"hash_secret", SB_OPT_TEXT, SB_OPT_SECRET, .help = "The secret of the hashes that transforms make; by default, one kept in state_dir."},
    {"state_dir", SB_OPT_PATH, .help = "Where the daemon keeps its journal and the plugins' state."},
    {"socket", SB_OPT_PATH, .help = "The Unix socket for events and commands."},
    {"http", SB_OPT_TEXT, .fallback = "127.0.0.1:4318", .help = "The address for HTTP, or off."},
    {"grpc", SB_OPT_TEXT, .help = "The address for OTLP over gRPC, or off; by default 4317 beside an http on 4318."},
    {"token", SB_OPT_TEXT, SB_OPT_SECRET, .help = "The bearer token that HTTP and gRPC clients must send."},
    {"tls_cert", SB_OPT_PATH, .help = "A PEM certificate chain; turns TLS on."},
    {"tls_key", SB_OPT_PATH, .help = "Its PEM private key."},
    {"follow", SB_OPT_TEXT, .help = "Files of events to follow: patterns, with commas between."},
    {"journal_cap", SB_OPT_SIZE, .fallback = "10GiB", .help = "The most that the journal may hold."},
    {"retain_time", SB_OPT_DURATION, .fallback = "24h", .help = "How long delivered events stay, for replay."},
    {"retain_size", SB_OPT_SIZE, .fallback = "1GiB", .help = "How much of them stays."},
    {"stop_timeout", SB_OPT_DURATION, .fallback = "10s", .help = "How long plugins get to finish at shutdown."},
    {"max_connections", SB_OPT_INT, .fallback = "1000", .help = "The most clients at once, on each of HTTP, gRPC and the socket."},
    {"max_buffered", SB_OPT_SIZE, .fallback = "256MiB", .help = "The most memory for bodies and their decoded events, all clients together."},
    {"request_timeout", SB_OPT_DURATION, .fallback = "30s", .help = "How long a client may take to send one request."},
    {"log_format", SB_OPT_CHOICE, .fallback = "text", .choices = LOG_FORMAT_CHOICES, .help = "How the daemon writes its log."},
    {0},
};
// clang-format on

/* A container's engine gives "/" to a user that the image does not know. */
static bool has_own_state_folder(void)
{
    const char *chosen = g_getenv("XDG_STATE_HOME");
    const char *home = g_getenv("HOME");

    if (chosen && *chosen)
        return true;
    if (!home && !getpwuid(getuid()))
        return false;
    home = g_get_home_dir();
    if (!*home || g_str_equal(home, "/nonexistent"))
        return false;
    return !g_str_equal(home, "/") || g_file_test("/.local/state", G_FILE_TEST_IS_DIR);
}

char *config_state_dir(const struct settings *host)
{
    const char *chosen = settings_get(host, "state_dir").text.ptr;
    const char *from_systemd = g_getenv("STATE_DIRECTORY");

    if (chosen)
        return g_strdup(chosen);
    if (from_systemd)
        return g_strndup(from_systemd, strcspn(from_systemd, ":"));
    if (geteuid() == 0 || !has_own_state_folder())
        return g_strdup(SYSTEM_STATE_DIR);
    return g_build_filename(g_get_user_state_dir(), "signalbus", NULL);
}

char *config_socket(const struct settings *host)
{
    const char *chosen = settings_get(host, "socket").text.ptr;
    g_autofree char *state_dir = config_state_dir(host);

    return chosen ? g_strdup(chosen) : g_build_filename(state_dir, "signalbus.sock", NULL);
}
