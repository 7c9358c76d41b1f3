/* Prints a template for each event. */
#include <signalbus/plugin.h>
#include <stdio.h>

static const sb_option options[] = {
    {.name = "on", .type = SB_OPT_TYPES},
    {.name = "text", .flags = SB_OPT_REQUIRED},
    {.name = "escape",
     .type = SB_OPT_CHOICE,
     .fallback = "line",
     .choices = "none|line|json|markup"},
    {0},
};

static sb_status print(const sb_host *host, const sb_event *event, void *tmpl)
{
    puts(host->render(host, tmpl, event, (uint32_t)host->option(host, "escape").integer).ptr);
    return SB_OK;
}

static const sb_template *compile(const sb_host *host)
{
    return host->template_new(host, host->option(host, "text").text.ptr);
}

static sb_status check(const sb_host *host)
{
    return compile(host) ? SB_OK : SB_FAIL;
}

static sb_status init(const sb_host *host, void **user)
{
    return host->on_listed(host, print, (void *)compile(host));
}

SB_PLUGIN(.name = "render", .options = options, .check = check, .init = init);
