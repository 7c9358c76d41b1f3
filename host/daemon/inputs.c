#include "daemon/inputs.h"

#include "base/error.h"
#include "base/io.h"
#include "base/unix.h"
#include "server/protocols.h"
#include "supervise/fleet.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    OWN_DESCRIPTORS = 48, /* For the journal, the ids, and reading files at a reload. */
    SPARE_INSTANCES = 4,  /* That a reload can add while clients hold all that they may. */
    LEAST_FOR_CLIENTS = 16
};

struct input {
    const char *name;
    /* Any of these may be NULL. */
    bool (*start)(struct daemon *daemon, GError **error);
    void (*reload)(struct daemon *daemon);
    void (*stop)(struct daemon *daemon, enum input_id input);
    void (*describe)(struct daemon *daemon, enum input_id input, struct input_status *status);
};

static bool listen_on(struct daemon *daemon, enum input_id input, const struct protocol *protocol,
                      const struct address *address, const char *key, GError **error)
{
    g_autofree char *text = address->len ? address_text(address) : NULL;

    return !text || server_listen_tcp(daemon->server, input, protocol, daemon->policy, *address) ||
           error_set_errno(error, "cannot listen on %s, which is %s in [host]", text, key);
}

static bool start_http(struct daemon *daemon, GError **error)
{
    return listen_on(daemon, INPUT_HTTP, &protocol_http, &daemon->policy->http, "http", error);
}

static bool start_grpc(struct daemon *daemon, GError **error)
{
    const struct policy *policy = daemon->policy;
    g_autoptr(GError) cause = NULL;

    if (listen_on(daemon, INPUT_GRPC, &protocol_grpc, &policy->grpc, "grpc",
                  policy->grpc_is_default ? &cause : error))
        return true;
    if (cause)
        log_line("%s; going on without gRPC. Give grpc another address, or set it to off",
                 cause->message);
    return cause != NULL;
}

static bool start_socket(struct daemon *daemon, GError **error)
{
    const char *path = daemon->policy->socket;
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = io_make_folder(folder) ? unix_listen(path) : -1;

    if (fd < 0)
        return error_set_errno(error, "cannot listen on %s", path);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    server_listen(daemon->server, INPUT_SOCKET, &protocol_socket, fd, g_strdup(path));
    return true;
}

static void stop_port(struct daemon *daemon, enum input_id input)
{
    server_close(daemon->server, input);
}

static void stop_socket(struct daemon *daemon, enum input_id input)
{
    const char *path = server_describe(daemon->server, input, &(uint64_t){0});

    if (path)
        unlink(path);
    server_close(daemon->server, input);
    journal_wake_readers(daemon->context.journal); /* For `tail`. */
}

static void describe_port(struct daemon *daemon, enum input_id input, struct input_status *status)
{
    status->address = server_describe(daemon->server, input, &status->open);
    status->is_on = status->address != NULL;
}

static char **output_paths(void *daemon)
{
    return daemon_output_paths(daemon);
}

static bool start_files(struct daemon *daemon, GError **error)
{
    const struct policy *policy = daemon->policy;
    struct follow_setup setup = {daemon->context.intake, &daemon->descriptors, policy->state_dir,
                                 policy->dedup_window,   output_paths,         daemon};

    daemon->follower = follower_start(&setup, policy->follow, error);
    return daemon->follower != NULL;
}

static void reload_files(struct daemon *daemon)
{
    follower_set_patterns(daemon->follower, daemon->policy->follow);
}

static void stop_files(struct daemon *daemon, enum input_id input)
{
    follower_stop(daemon->follower);
}

static void describe_files(struct daemon *daemon, enum input_id input, struct input_status *status)
{
    const struct follower *follower = daemon->follower;
    struct policy *policy = daemon_policy(daemon);

    status->is_on = policy->follow[0] != NULL;
    status->open = follower ? follower_file_count(follower) : 0;
    policy_unref(policy);
}

/* Plugins start and stop with their instances, whose supervisors append for them. */
// clang-format off
static const struct input inputs[INPUT_COUNT] = {
    [INPUT_HTTP]    = {"http",    start_http,   NULL,         stop_port,   describe_port},
    [INPUT_GRPC]    = {"grpc",    start_grpc,   NULL,         stop_port,   describe_port},
    [INPUT_SOCKET]  = {"socket",  start_socket, NULL,         stop_socket, describe_port},
    [INPUT_FILES]   = {"files",   start_files,  reload_files, stop_files,  describe_files},
    [INPUT_PLUGINS] = {"plugins"},
    [INPUT_DERIVED] = {"derived"},
};
// clang-format on

/* Clients get the descriptors that the journal, the workers and operators will not need. */
static void share_descriptors(struct daemon *daemon)
{
    struct rlimit files = {0};
    uint64_t kept = OWN_DESCRIPTORS + SERVER_DESCRIPTORS +
                    fleet_descriptors_needed(daemon->instances->len + SPARE_INSTANCES);

    getrlimit(RLIMIT_NOFILE, &files);
    daemon->descriptors.limit = MAX(files.rlim_cur, kept + LEAST_FOR_CLIENTS) - kept;
}

bool inputs_start(struct daemon *daemon, struct server_hooks hooks, GError **error)
{
    share_descriptors(daemon);
    daemon->server =
        server_start(daemon->context.intake, daemon->policy, &daemon->descriptors, hooks, error);
    for (const struct input *input = inputs; daemon->server && input < inputs + INPUT_COUNT;
         input++) {
        if (input->start && !input->start(daemon, error))
            return false;
    }
    return daemon->server != NULL;
}

void inputs_reload(struct daemon *daemon)
{
    share_descriptors(daemon);
    server_set_policy(daemon->server, daemon->policy);
    for (const struct input *input = inputs; input < inputs + INPUT_COUNT; input++) {
        if (input->reload)
            input->reload(daemon);
    }
}

void inputs_stop(struct daemon *daemon)
{
    intake_stop_waiting(daemon->context.intake);
    for (enum input_id id = 0; daemon->server && id < INPUT_COUNT; id++) {
        if (inputs[id].stop)
            inputs[id].stop(daemon, id);
    }
    /* A command may use any input until the server has stopped. */
    server_stop(daemon->server);
    follower_free(daemon->follower);
}

struct input_statuses inputs_status(struct daemon *daemon, const struct intake_status *intake)
{
    struct input_statuses statuses = {0};

    for (enum input_id id = 0; id < INPUT_COUNT; id++) {
        statuses.of[id] = (struct input_status){
            .name = inputs[id].name,
            .is_on = true,
            .accepted = intake->accepted_from[id],
            .waiting = intake->waiting_from[id],
        };
        if (inputs[id].describe)
            inputs[id].describe(daemon, id, &statuses.of[id]);
    }
    return statuses;
}
