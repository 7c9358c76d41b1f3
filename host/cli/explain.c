#include "base/log.h"
#include "cli/cli.h"
#include "input/framer.h"
#include "otlp/otlp.h"
#include "server/body.h"

#include <inttypes.h>
#include <stdio.h>

#define GZIP_START "\x1f\x8b"

enum {
    LARGEST_FILE = 1 << 30,
    PROTOBUF_LIST_TAG = 0x12 /* Every request has this byte early on, and no JSON has it. */
};

struct explaining {
    const char *path;
    struct otlp *otlp;
    struct otlp_sink sink;
    bool is_whole;
};

static void pass_over(struct event *event, void *data)
{
}

static void complain(struct explaining *explaining, uint64_t line, const char *cause)
{
    if (line > 0)
        log_line("%s:%" PRIu64 ": %s", explaining->path, line, cause);
    else
        log_line("%s: %s", explaining->path, cause);
    explaining->is_whole = false;
}

static void print_explanation(struct explaining *explaining)
{
    fputs(explaining->sink.explanation->str, stdout);
    g_string_truncate(explaining->sink.explanation, 0);
}

static void explain_json(struct explaining *explaining, sb_str text)
{
    struct json_parser *parser = json_parser_new();
    struct stretch rest = {text.ptr, text.ptr + text.len, true};
    struct framer framer = {0};

    while (framer_seek(&framer, &rest)) {
        const char *end = framer_scan(&framer, &rest);
        const char *cause;
        const struct json *root =
            json_parse(parser, (sb_str){rest.at, (size_t)(end - rest.at)}, &cause);

        if (root && otlp_is_request(parser, root))
            cause = otlp_read_json(explaining->otlp, parser, root, &explaining->sink);
        else if (root)
            cause = "it is no OTLP request; `signalbus run` reads events";
        if (cause)
            complain(explaining, framer.lines + 1, cause);
        print_explanation(explaining);
        framer_pass(&framer, &rest, end);
    }
    json_parser_free(parser);
}

/* The bytes do not say which they are, but log records make no good spans. */
static enum otlp_signal guess_signal(struct otlp *otlp, sb_str body)
{
    struct otlp_sink trial = {pass_over};

    otlp_read_protobuf(otlp, OTLP_TRACES, body, &trial);
    return trial.counts.mapped + trial.counts.ignored > 0 ? OTLP_TRACES : OTLP_LOGS;
}

static void explain_protobuf(struct explaining *explaining, sb_str body)
{
    enum otlp_signal signal = guess_signal(explaining->otlp, body);
    const char *cause = otlp_read_protobuf(explaining->otlp, signal, body, &explaining->sink);

    if (cause)
        complain(explaining, 0, cause);
    print_explanation(explaining);
}

/* Returns NULL, or why it cannot. */
static const char *read_file(const char *path, struct body *body)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    enum body_result result = BODY_OK;
    char block[BUFSIZ];

    if (!file)
        return g_strerror(errno);
    for (size_t len; result == BODY_OK && (len = fread(block, 1, sizeof block, file));)
        result = body_add(body, (sb_str){block, len});
    const char *cause = ferror(file) ? g_strerror(errno) : NULL;
    fclose(file);

    if (result == BODY_OK && g_str_has_prefix(body_text(body).ptr, GZIP_START))
        result = body_decode(body, "gzip");
    if (result == BODY_OK)
        return cause;
    return result == BODY_CORRUPT ? "its gzip is damaged" : "it is larger than the limit of 1 GiB";
}

static void explain_file(struct explaining *explaining)
{
    struct body body = {.most = LARGEST_FILE};
    const char *cause = read_file(explaining->path, &body);
    sb_str text = body_text(&body);

    if (cause)
        complain(explaining, 0, cause);
    else if (memchr(text.ptr, PROTOBUF_LIST_TAG, text.len))
        explain_protobuf(explaining, text);
    else
        explain_json(explaining, text);
    body_clear(&body);
}

static int run_explain(const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) explanation = g_string_new(NULL);
    struct config *config = config_load_lenient(invocation->config, &error);
    struct explaining explaining = {
        .otlp = config ? otlp_new(config, &error) : NULL,
        .sink = {pass_over, .explanation = explanation},
        .is_whole = true,
    };

    config_free(config);
    if (!explaining.otlp)
        return cli_fail(EXIT_USAGE, error);
    for (char **path = invocation->operands; *path; path++) {
        explaining.path = *path;
        explain_file(&explaining);
    }
    otlp_free(explaining.otlp);
    return explaining.is_whole ? EXIT_DONE : EXIT_INCOMPLETE;
}

const struct command command_explain = {
    .name = "explain",
    .operands = "FILE...",
    .summary = "Says what each span or log record of an OTLP file becomes, and why.",
    .details =
        "A file has requests in JSON, or one in protobuf, and may be gzipped. It stores nothing.",
    .run = run_explain,
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
};
