/* `signalbus prices`: shows the price table, explains a model's price, or installs a new table. */
#include "price/prices.h"
#include "base/io.h"
#include "base/log.h"
#include "base/unix.h"
#include "cli/client.h"
#include "price/describe.h"
#include "price/update.h"

#define DEFAULT_ADDRESS                                                                            \
    "https://raw.githubusercontent.com/pydantic/genai-prices/refs/heads/main/prices/new_data/v3/"  \
    "data.json"

static char *from;
static char *provider;
static gboolean force;
static gboolean lists_units;

/* A price file's text must not reach a terminal as control characters. */
static void print(const GString *out)
{
    g_autofree char *text = g_utf8_make_valid(out->str, (gssize)out->len);

    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        if (*at != '\n' && g_unichar_iscntrl(g_utf8_get_char(at)))
            putchar('?');
        else
            fwrite(at, 1, (size_t)(g_utf8_next_char(at) - at), stdout);
    }
    fflush(stdout);
}

/* Also takes PROVIDER:MODEL, as `priced_as` has it. */
static bool describe_name(GString *out, const struct prices *prices, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ":", 2);

    if (!provider && parts[0] && parts[1] && table_provider(prices->table, parts[0]))
        return describe_lookup(out, prices, parts[0], parts[1]);
    return describe_lookup(out, prices, provider, name);
}

static int show(const struct config *config, const char *model)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) out = g_string_new(NULL);
    struct prices *prices = prices_load(config, &error);
    int status = EXIT_DONE;

    if (!prices)
        return cli_fail(EXIT_USAGE, error);
    if (lists_units)
        describe_units(out, &prices->table->units);
    else if (!model)
        describe_prices(out, prices);
    else if (!describe_name(out, prices, model))
        status = EXIT_INCOMPLETE;
    print(out);
    prices_unref(prices);
    return status;
}

static int reload_daemon(const struct invocation *invocation)
{
    g_autofree char *path = config_find_socket(invocation->config, NULL);
    AUTO_FD probe = path ? unix_connect(path) : -1;

    if (path && probe < 0 && (errno == ENOENT || errno == ECONNREFUSED))
        return EXIT_DONE;
    io_close(&probe);
    int status =
        client_command(invocation, (const char *[]){"reload-prices", NULL}, 0, EXIT_INCOMPLETE);
    if (status != EXIT_DONE)
        log_line("the daemon keeps its old prices until `signalbus reload` succeeds");
    return status;
}

static int update(const struct invocation *invocation, const struct config *config)
{
    const struct entry *file = section_find(config_section(config, "prices"), "file");
    struct price_update request = {from ? from : DEFAULT_ADDRESS, force};
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    if (file) {
        log_line("nothing to update: [prices] has file = %s, which is used instead", file->value);
        return from ? EXIT_INCOMPLETE : EXIT_DONE; /* The daily timer must not fail for this. */
    }
    if (!price_update(&request, config, out, &error)) {
        log_line("%s; the prices stay as they were", error->message);
        return EXIT_INCOMPLETE;
    }
    print(out);
    return reload_daemon(invocation);
}

/* Returns what is wrong with them, or NULL. */
static const char *check_arguments(const char *operand, bool is_update)
{
    if ((from || force) && !is_update)
        return "--from and --force are for `signalbus prices update`";
    if (provider && (!operand || is_update))
        return "--provider needs a MODEL";
    if (lists_units && operand)
        return "--units takes no other argument";
    if (operand && (!g_utf8_validate(operand, -1, NULL) || strlen(operand) > TARIFF_LONGEST_NAME))
        return "expected a model's name, in UTF-8";
    return NULL;
}

static int run_prices(const struct invocation *invocation)
{
    const char *operand = invocation->operands[0];
    bool is_update = g_strcmp0(operand, "update") == 0;
    const char *fault = check_arguments(operand, is_update);
    g_autoptr(GError) error = NULL;

    if (fault) {
        log_line("%s", fault);
        return EXIT_USAGE;
    }
    struct config *config = config_load_lenient(invocation->config, &error);
    if (!config)
        return cli_fail(EXIT_USAGE, error);
    int status = is_update ? update(invocation, config) : show(config, operand);
    config_free(config);
    return status;
}

const struct command command_prices = {
    .name = "prices",
    .operands = "[MODEL | update]",
    .summary = "Shows the price table's source and date, or a model's rates, or updates them.",
    .details = "`update` installs the newest table in state_dir, and has a running daemon use it.",
    .run = run_prices,
    .most_operands = 1,
    .options =
        (const GOptionEntry[]){
            {"provider", 0, 0, G_OPTION_ARG_STRING, &provider, "The provider that serves MODEL",
             "NAME"},
            {"units", 0, 0, G_OPTION_ARG_NONE, &lists_units,
             "List the rates that a [price NAME] section takes"},
            {"from", 0, 0, G_OPTION_ARG_FILENAME, &from,
             "Update from here (default: genai-prices on GitHub)", "URL|FILE"},
            {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Update even if many models lose rates"},
            {0},
        },
};
