/* What the host and the alert plugins say about now. */
#include "reply.h"
#include "visit.h"

#include "common/clock.h"
#include "common/timestamp.h"

enum {
    MOST_ALERTS = 5 /* Of each plugin. */
};

static void write_member(GString *out, const char *object, const char *name)
{
    g_autofree char *text = reply_text(object, name);

    markup_prose(out, sb_str_of(text));
}

static void write_link_to_run(GString *out, const char *alert)
{
    g_autofree char *by = reply_text(alert, "by");
    g_autofree char *run = reply_text(by, "agent_id");

    if (*run && !g_str_equal(run, "null"))
        write_link(g_string_append(out, " "), address_of("run", NULL, CHANGES("id", run)),
                   "Open the run", false);
}

static void write_alert(GString *out, GTimeZone *zone, const char *alert)
{
    g_autofree char *since = reply_text(alert, "since");
    g_autofree char *stops = reply_text(alert, "stop");
    int64_t since_ns;

    write_member(g_string_append(out, "<li><b>"), alert, "alert");
    sb_text_puts(out, "</b> <span class=\"tag bad\">firing");
    if (timestamp_parse(sb_str_of(since), zone, &since_ns))
        markup_elapsed(g_string_append(out, " for "), clock_wall_ns() - since_ns);
    sb_text_puts(out, "</span>");
    if (g_str_equal(stops, "true"))
        sb_text_puts(out, " <span class=tag>tells agents to stop</span>");
    write_member(g_string_append(out, "<p>"), alert, "message");
    write_link_to_run(out, alert);
    sb_text_puts(out, "</p>");
}

/* Returns how many are firing. */
static uint64_t write_alerts_of(GString *out, GTimeZone *zone, const char *answer)
{
    g_autofree char *body = reply_text(answer, "body");
    g_auto(GStrv) alerts = reply_list(body, "alerts");
    uint64_t firing = reply_count(body, "firing");
    size_t shown = 0;

    if (reply_count(answer, "status") != 200) {
        write_member(g_string_append(out, "<li><b>"), answer, "plugin");
        sb_text_puts(out, "</b> <span class=\"tag bad\">does not answer</span>");
    }
    for (; shown < MOST_ALERTS && alerts[shown]; shown++)
        write_alert(out, zone, alerts[shown]);
    if (firing > shown) {
        show_count(g_string_append(out, "<li class=faint>"), firing - shown);
        write_member(g_string_append(out, " more of "), answer, "plugin");
    }
    return firing;
}

uint64_t health_write_alerts(const struct visit *visit, GString *out)
{
    g_autofree char *reply = reply_look_up(visit->host, "/v1/alerts?all=1");
    g_auto(GStrv) answers = reply_list(reply, "answers");
    g_autoptr(GString) items = g_string_new(NULL);
    uint64_t firing = 0;

    for (char **answer = answers; *answer; answer++)
        firing += write_alerts_of(items, visit->page.zone, *answer);
    /* Always there, so that the sections after it keep their places in a live page. */
    g_string_append_printf(out, "<section%s><h2>Alerts</h2><ul class=alerts>%s</ul></section>\n",
                           items->len ? "" : " hidden", items->str);
    return firing;
}

static void write_plugin(const struct page *page, const char *plugin)
{
    static const char *const figures[][2] = {{"Backlog", "backlog"}, {"Set aside", "set_aside"}};
    g_autofree char *state = reply_text(plugin, "state");
    g_autofree char *error = reply_text(plugin, "last_error");
    bool is_well = g_str_equal(state, "running");
    GString *out = page->out;

    write_member(g_string_append(out, "<tr><td class=name>"), plugin, "name");
    if (*error && !is_well) {
        markup_prose(g_string_append(out, "<small class=doubt>"), sb_str_of(error));
        sb_text_puts(out, "</small>");
    }
    g_string_append_printf(out, "<td class=amount><span class=\"tag %s\">",
                           is_well ? "good" : "bad");
    markup_text(out, state);
    sb_text_puts(out, "</span>");
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        uint64_t count = reply_count(plugin, figures[i][1]);

        html_cell(page, figures[i][0], i > 0 && count == 0);
        show_count(out, count);
    }
}

void health_write_plugins(const struct visit *visit)
{
    g_autofree char *status = reply_look_up(visit->host, "status");
    g_autofree char *journal = reply_text(status, "journal");
    g_autofree char *accepts = reply_text(journal, "accepting");
    g_auto(GStrv) plugins = reply_list(status, "plugins");
    const struct page *page = &visit->page;

    html_begin_section(page, "Plugins", NULL);
    if (g_str_equal(accepts, "false"))
        sb_text_puts(page->out, "<p class=note>The journal cannot take events.</p>");
    html_begin_table(page, (const char *[]){"<Name", "State", "Backlog", "Set aside", NULL});
    for (char **plugin = plugins; *plugin; plugin++)
        write_plugin(page, *plugin);
    html_end_table(page, 0);
    sb_text_puts(page->out, "</section>\n");
}

char *health_daemon_url(const sb_host *host)
{
    g_autofree char *status = reply_look_up(host, "status");
    g_autofree char *address = reply_text(status, "http");

    if (!*address)
        return NULL;
    GString *url = g_string_new(address);
    g_string_replace(url, "//0.0.0.0:", "//localhost:", 1);
    g_string_replace(url, "//[::]:", "//localhost:", 1);
    return g_string_free(url, false);
}
