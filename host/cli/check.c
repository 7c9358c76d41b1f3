#include "base/log.h"
#include "cli/cli.h"
#include "daemon/daemon.h"

#include <stdio.h>

static bool passes(bool ok, GError **error)
{
    if (!ok)
        log_line("%s", (*error)->message);
    g_clear_error(error);
    return ok;
}

static bool check_plugin(const struct section *section, const struct config *config,
                         const struct policy *policy, GError **error)
{
    struct spec *spec = spec_load(section, error);

    if (!spec)
        return false;
    spec->timezone = settings_get(config->host, "timezone").text.ptr;
    bool ok = blueprint_check_plugin(spec, policy, NULL, error);
    spec_free(spec);
    return ok;
}

/* Goes on after an error, so that one run shows what is wrong with each section. */
static int run_check(const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    struct config *config = config_load(invocation->config, &error);
    struct intake_rules rules;

    if (!config)
        return cli_fail(EXIT_USAGE, error);
    bool ok = passes(intake_rules_load(&rules, config, &error), &error);
    intake_rules_clear(&rules);
    struct policy *policy = policy_load(config, &error);
    ok &= passes(policy != NULL, &error);

    g_autoptr(GPtrArray) sections = config_sections(config, "plugin");
    for (guint i = 0; i < sections->len; i++)
        ok &= passes(check_plugin(sections->pdata[i], config, policy, &error), &error);
    if (ok)
        printf("%s: ok, %u plugin%s\n", invocation->config, sections->len,
               sections->len == 1 ? "" : "s");
    policy_unref(policy);
    config_free(config);
    return ok ? EXIT_DONE : EXIT_USAGE;
}

const struct command command_check = {
    .name = "check",
    .summary = "Validates the config, every plugin and its options.",
    .details = "It loads each plugin in a child and calls no init, so it changes nothing.",
    .run = run_check,
};
