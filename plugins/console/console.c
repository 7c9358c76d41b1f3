/* A live view of the ledger and the daemon, for browsers. It only reads. */
#include "visit.h"

#include "common/zone.h"

#define FOLDER "/console/"
#define TYPE_HTML "text/html; charset=utf-8"
#define TYPE_TEXT "text/plain; charset=utf-8"

static const sb_option options[] = {
    {.name = "ledger",
     .type = SB_OPT_PATH,
     .flags = SB_OPT_REQUIRED | SB_OPT_READ_ONLY | SB_OPT_SQLITE,
     .help = "The `file` of the ledger plugin."},
    {.name = "url",
     .help =
         "Where browsers reach the daemon, if not at its own address: https://bus.example.com."},
    {0},
};

static void respond_text(const sb_host *host, int32_t status, const char *text)
{
    host->respond(host, status, TYPE_TEXT, text, strlen(text));
}

static void respond_page(const struct visit *visit)
{
    g_autoptr(GString) document = frame_wrap(visit);

    visit->host->respond(visit->host, visit->status, TYPE_HTML, document->str, document->len);
}

/* A page that tells nothing of the ledger. */
static void respond_notice(struct visit *visit, int32_t status, const char *title, const char *html)
{
    visit->status = status;
    visit->title = title;
    g_string_append_printf(visit->page.out, "<section class=card><h1>%s</h1>%s</section>\n", title,
                           html);
    respond_page(visit);
}

static void give_link(const sb_host *host, struct console *console)
{
    const char *given = host->option(host, "url").text.ptr;
    g_autofree char *url = given ? g_strdup(given) : health_daemon_url(host);

    if (!url) {
        respond_text(host, 503, "the console needs the daemon's port; set http in [host]\n");
        return;
    }
    g_autofree char *key = logins_new_link(&console->logins);
    g_autofree char *line =
        g_strdup_printf("%s%slogin?key=%s\n", url, &FOLDER[g_str_has_suffix(url, "/")], key);
    respond_text(host, 200, line);
}

/* Opening a link only shows a button, so that a chat's preview or a mail scanner neither uses the
 * link up nor gets a session. */
static bool offer_sign_in(struct visit *visit)
{
    const char *key = visit->host->parameter(visit->host, "key");

    if (!logins_has_link(&visit->console->logins, key))
        return false;
    g_autofree char *form = g_markup_printf_escaped(
        "<p>This link signs one browser in, for seven days.</p><form action=login>"
        "<input type=hidden name=confirm value=\"%s\"><button autofocus>Sign in</button></form>",
        key);
    respond_notice(visit, 200, "Open the console", form);
    return true;
}

/* It is no redirect: after a click on another site, the browser would withhold the new cookie. */
static bool sign_in(struct visit *visit)
{
    const sb_host *host = visit->host;
    const char *url = host->option(host, "url").text.ptr;
    bool is_secure = g_str_has_prefix(url ? url : host->request(host, "scheme"), "https");
    g_autofree char *cookie =
        logins_redeem(&visit->console->logins, host->parameter(host, "confirm"), is_secure);

    if (!cookie)
        return false;
    host->respond_header(host, "Set-Cookie", cookie);
    host->respond_header(host, "Refresh", "0; url=now");
    respond_notice(visit, 200, "Signed in", "<p><a href=now>Go to the console</a>.</p>");
    return true;
}

static void ask_to_sign_in(struct visit *visit)
{
    respond_notice(
        visit, 401, "Sign in",
        "<p>Run this as the daemon's user, and open the link that it prints. A link works "
        "once, for five minutes.</p><pre>signalbus console</pre>"
        "<p class=faint>Signed in already, and came here from another site? "
        "<a href=\"\">Open this view</a>.</p>");
}

static const struct view *find_view(const char *name, bool *is_csv)
{
    static const struct view *const views[] = {&view_now, &view_spend, &view_run, &view_quality};

    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        if (!g_str_has_prefix(name, views[i]->name))
            continue;
        const char *rest = name + strlen(views[i]->name);

        *is_csv = views[i]->write_csv && g_str_equal(rest, ".csv");
        if (!*rest || *is_csv)
            return views[i];
    }
    return *name ? NULL : &view_now;
}

static void show_view(struct visit *visit)
{
    const sb_host *host = visit->host;

    visit_answer(visit);
    if (visit->is_csv) {
        g_autofree char *file = g_strdup_printf("attachment; filename=%s.csv", visit->view->name);

        host->respond_header(host, "Content-Disposition", file);
        host->respond(host, 200, "text/csv; charset=utf-8", visit->page.out->str,
                      visit->page.out->len);
    } else {
        respond_page(visit);
    }
    g_clear_pointer(&visit->parameters, g_array_unref);
}

static void answer_browser(struct visit *visit, const char *path)
{
    const sb_host *host = visit->host;
    bool is_login = g_str_equal(path, FOLDER "login");

    if (is_login && (offer_sign_in(visit) || sign_in(visit)))
        return;
    if (!logins_admit(&visit->console->logins, host->request(host, "cookie"))) {
        ask_to_sign_in(visit);
    } else if (is_login || !g_str_has_prefix(path, FOLDER)) {
        host->respond_header(host, "Location", FOLDER);
        respond_text(host, 303, "");
    } else if ((visit->view = find_view(path + strlen(FOLDER), &visit->is_csv))) {
        show_view(visit);
    } else {
        respond_notice(visit, 404, "No such page",
                       "<p><a href=" FOLDER ">Go to the console</a>.</p>");
    }
}

static sb_status answer(const sb_host *host, void *user)
{
    struct console *console = user;
    const char *path = host->request(host, "path");
    g_autoptr(GString) out = g_string_new(NULL);
    struct visit visit = {host, console};

    if (g_str_equal(path, FOLDER "link") &&
        g_strcmp0(host->request(host, "sender"), "owner") == 0) {
        give_link(host, console);
        return SB_OK;
    }
    visit.page = (struct page){out, console->zone, .links = &console_links, .data = &visit};
    host->respond_header(host, "Content-Security-Policy", console->security_policy);
    host->respond_header(host, "Cache-Control", "no-store");
    host->respond_header(host, "Referrer-Policy", "no-referrer");
    host->respond_header(host, "Cross-Origin-Opener-Policy", "same-origin");
    answer_browser(&visit, path);
    return SB_OK;
}

static sb_status check(const sb_host *host)
{
    const char *url = host->option(host, "url").text.ptr;
    const char *path = host->option(host, "ledger").text.ptr;

    if (url && !g_regex_match_simple("^https?://[^/?#\\s]+/?$", url, 0, 0))
        return host->fail(host, SB_FAIL,
                          "url: expected one with no path, such as https://bus.example.com");
    if (g_str_equal(path, "-") || g_file_test(path, G_FILE_TEST_IS_DIR))
        return host->fail(host, SB_FAIL,
                          "ledger: expected the ledger plugin's file, such as ledger.db");
    return SB_OK;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct console *console = user;

    logins_clear(&console->logins);
    g_hash_table_unref(console->budget_keys);
    g_time_zone_unref(console->zone);
    g_free(console->security_policy);
    g_free(console);
    return SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    struct console *console = g_new(struct console, 1);
    GTimeZone *zone = host->timezone ? zone_parse(host->timezone) : NULL;

    *console = (struct console){
        .ledger_path = host->option(host, "ledger").text.ptr,
        .zone = zone ? zone : g_time_zone_new_utc(),
        .security_policy = frame_security_policy(),
        .budget_keys = budget_keys_new(),
    };
    logins_init(&console->logins, console->ledger_path);
    *user = console;
    sb_status status = host->serve_pages(host, FOLDER, answer, console);
    if (status != SB_OK)
        fini(host, console, false);
    return status;
}

SB_PLUGIN(.name = "console", .help = "Shows spend, runs and the daemon's health at /console/.",
          .options = options, .check = check, .init = init, .fini = fini);
