#include "base/error.h"
#include "base/io.h"
#include "base/log.h"
#include "cli/client.h"
#include "event/fields.h"
#include "event/types.h"
#include "json/json.h"

#include <fcntl.h>
#include <signalbus/text.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PIECE = 256 << 10
};

/* A value is JSON if it parses as such, unless its field holds text. */
static void add_pair(GString *json, struct json_parser *parser, sb_str name, sb_str value)
{
    const struct field *field = field_find(name);
    const char *cause;

    sb_text_puts(json, ",");
    sb_text_quote(json, name);
    sb_text_puts(json, ":");
    if ((!field || field->type != FIELD_TEXT) && json_parse(parser, value, &cause))
        sb_text_add(json, value.ptr, value.len);
    else
        sb_text_quote(json, value);
}

static bool send_pairs(int fd, char **operands, GError **error)
{
    g_autofree char *type = event_type_parse(*operands++, error);
    g_autoptr(GString) json = g_string_new("{\"type\":");
    struct json_parser *parser = json_parser_new();

    sb_text_quote(json, sb_str_of(type));
    for (const char *equals; *operands && (equals = strchr(*operands, '=')); operands++)
        add_pair(json, parser, (sb_str){*operands, (size_t)(equals - *operands)},
                 sb_str_of(equals + 1));
    sb_text_puts(json, "}\n");
    json_parser_free(parser);
    if (type && *operands)
        return error_set(error, "found \"%s\", expected FIELD=VALUE", *operands);
    return type && (io_write(fd, json->str, json->len) || error_set_errno(error, "cannot send"));
}

static bool send_file(int fd, const char *path, GError **error)
{
    AUTO_FD input = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    g_autofree char *piece = g_malloc(PIECE);
    ssize_t count = -1;

    while (input >= 0 && (count = read(input, piece, PIECE)) > 0) {
        if (!io_write(fd, piece, (size_t)count))
            return error_set_errno(error, "cannot send");
    }
    return count == 0 || error_set_errno(error, "cannot read %s", path);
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

static bool send_operands(int fd, char **operands, GError **error)
{
    /* Input that starts with the mark of a command must not be taken for one. */
    io_write(fd, " ", 1);
    if (!*operands)
        return send_file(fd, "-", error);
    if (names_a_type(operands))
        return send_pairs(fd, operands, error);
    for (; *operands; operands++) {
        if (!is_json(*operands) && !send_file(fd, *operands, error))
            return false;
        if ((is_json(*operands) && !io_write(fd, *operands, strlen(*operands))) ||
            !io_write(fd, "\n", 1))
            return error_set_errno(error, "cannot send");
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
    if (!send_operands(fileno(daemon), invocation->operands, &error))
        status = cli_fail(error->code == EPIPE ? EXIT_INCOMPLETE : EXIT_USAGE, error);
    shutdown(fileno(daemon), SHUT_WR);
    bool answered = getline(&receipt, &(size_t){0}, daemon) > 0;
    if (answered)
        fputs(receipt, stdout);
    else
        log_line("the daemon gave no receipt, so the events may be lost");
    fclose(daemon);
    return status != EXIT_DONE || (answered && strstr(receipt, "\"refused\":0,")) ? status
                                                                                  : EXIT_INCOMPLETE;
}

const struct command command_emit = {
    .name = "emit",
    .operands = "[JSON... | FILE... | TYPE FIELD=VALUE...]",
    .summary = "Sends events to the daemon, by default from stdin.",
    .details = "It prints the receipt once they are synced. For example:\n"
               "signalbus emit ModelCallComplete model=claude-opus-4-6 cost_usd=0.001",
    .run = run_emit,
    .most_operands = ANY_NUMBER,
};
