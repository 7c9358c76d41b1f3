#include "base/error.h"
#include "base/io.h"
#include "base/log.h"
#include "cli/client.h"
#include "cli/send.h"
#include "common/json_writer.h"
#include "config/config.h"
#include "config/plugin_files.h"
#include "event/declared.h"
#include "event/fields.h"
#include "event/types.h"
#include "json/json.h"

#include <sys/socket.h>
#include <unistd.h>

/* A value is JSON if it parses as such, unless its field holds text. */
static void add_pair(struct json_writer *json, struct json_parser *parser, sb_str name,
                     sb_str value)
{
    const struct field *field = field_find(name);
    const char *cause;

    json_put_key(json, name);
    if ((!field || field->type != FIELD_TEXT) && json_parse(parser, value, &cause))
        json_put_raw(json, NULL, value);
    else
        json_put_text(json, NULL, value);
}

static bool write_pairs(GString *line, const char *type, char **pairs, GError **error)
{
    struct json_writer json = {line};
    struct json_parser *parser = json_parser_new();

    json_begin_object(&json, NULL);
    json_put_string(&json, "type", type);
    for (; *pairs && strchr(*pairs, '='); pairs++) {
        sb_str name = {*pairs, strcspn(*pairs, "=")};

        add_pair(&json, parser, name, sb_str_of(*pairs + name.len + 1));
    }
    json_end_object(&json);
    json_end_line(&json);
    json_parser_free(parser);
    return !*pairs || error_set(error, "found \"%s\", expected FIELD=VALUE", *pairs);
}

/* Whoever may send events need not be able to read all of the config. */
static void use_declared_types(const char *config_path)
{
    struct config *config = config_load_lenient(config_path, NULL);

    declared_use(config ? config->event_types : plugin_files_event_types(NULL));
    config_free(config);
}

static bool send_pairs(int fd, const struct invocation *invocation, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);

    use_declared_types(invocation->config);
    g_autofree char *type = event_type_parse(invocation->operands[0], error);
    if (!type || !write_pairs(line, type, invocation->operands + 1, error))
        return false;
    return io_write(fd, line->str, line->len) || error_set_errno(error, "cannot send");
}

static bool send_json(int fd, const char *json, GError **error)
{
    if (!send_file_start(fd, "/", false, error))
        return false;
    return (io_write(fd, json, strlen(json)) && io_write(fd, "\n", 1)) ||
           error_set_errno(error, "cannot send");
}

static bool is_json(const char *operand)
{
    return *operand == '{' || *operand == '[';
}

static bool names_a_type(char **operands)
{
    bool has_pairs = operands[1] && strchr(operands[1], '=');

    return !is_json(*operands) && !g_str_equal(*operands, "-") &&
           (has_pairs || (!strpbrk(*operands, "./") && access(*operands, F_OK) != 0));
}

static bool send_operands(int fd, const struct invocation *invocation, GError **error)
{
    char **operands = invocation->operands;

    /* Input that starts with the mark of a command must not be taken for one. */
    io_write(fd, " ", 1);
    if (!*operands)
        return send_path(fd, "-", error);
    if (names_a_type(operands))
        return send_pairs(fd, invocation, error);
    for (; *operands; operands++) {
        if (!(is_json(*operands) ? send_json : send_path)(fd, *operands, error))
            return false;
    }
    return true;
}

static int run_emit(const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *receipt = NULL;
    int status = EXIT_DONE;
    FILE *daemon = client_connect(invocation, &status);

    if (!daemon)
        return status;
    if (!send_operands(fileno(daemon), invocation, &error))
        status = cli_fail(error->code == EPIPE ? EXIT_INCOMPLETE : EXIT_USAGE, error);
    shutdown(fileno(daemon), SHUT_WR);
    bool answered = getline(&receipt, &(size_t){0}, daemon) > 0;
    if (answered)
        fputs(receipt, stdout);
    else
        log_line("the daemon gave no receipt, so the events may be lost");
    fclose(daemon);
    if (status == EXIT_DONE && !(answered && strstr(receipt, "\"refused\":0,")))
        return EXIT_INCOMPLETE;
    return status;
}

const struct command command_emit = {
    .name = "emit",
    .operands = "[JSON... | FILE... | FOLDER... | TYPE FIELD=VALUE...]",
    .summary = "Sends events to the daemon, by default from stdin.",
    .details = "It prints the receipt once they are synced. For example:\n"
               "signalbus emit ModelCallComplete model=claude-opus-4-6 cost_usd=0.001",
    .run = run_emit,
    .most_operands = ANY_NUMBER,
};
