/* What every page has around it. Its style and script are inside it, allowed by their hashes. */
#include "visit.h"

extern const char console_css[];
extern const char console_js[];

static char *hash_for_policy(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize len = sizeof digest;

    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &len);
    return g_base64_encode(digest, len);
}

/* Charts give their bars' sizes in style attributes. */
char *frame_security_policy(void)
{
    g_autofree char *style = g_strconcat(report_css, console_css, NULL);
    g_autofree char *style_hash = hash_for_policy(style);
    g_autofree char *script_hash = hash_for_policy(console_js);

    return g_strdup_printf("default-src 'none'; script-src 'sha256-%s'; style-src 'sha256-%s'; "
                           "style-src-attr 'unsafe-inline'; img-src data:; connect-src 'self'; "
                           "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
                           script_hash, style_hash);
}

static void write_navigation(GString *out, const struct visit *visit)
{
    static const struct view *const tabs[] = {&view_now, &view_spend, &view_quality};

    sb_text_puts(out, "<nav>");
    for (size_t i = 0; i < G_N_ELEMENTS(tabs); i++)
        write_link(out, g_strdup(tabs[i]->name), tabs[i]->title, tabs[i] == visit->view);
    sb_text_puts(out, "</nav><form action=run role=search><input name=id required "
                      "placeholder=\"Open a run by its id\" aria-label=\"A run's id\"></form>");
}

GString *frame_wrap(const struct visit *visit)
{
    g_autofree char *title =
        g_strconcat(visit->title ? visit->title : visit->view->title, " · signalbus", NULL);
    struct page page = {g_string_new(NULL), visit->page.zone};
    GString *out = page.out;

    html_begin_head(out, title);
    /* The empty icon keeps browsers from asking the daemon for one. */
    g_string_append_printf(out,
                           "<link rel=icon href=\"data:,\">\n<style>%s%s</style>\n"
                           "<header class=top><b>signalbus</b>",
                           report_css, console_css);
    if (visit->view)
        write_navigation(out, visit);
    g_string_append_printf(out,
                           "</header>\n<p id=stale class=note role=status hidden></p>\n<main%s>\n",
                           visit->is_live ? " data-live" : "");
    sb_text_add(out, visit->page.out->str, visit->page.out->len);
    sb_text_puts(out, "</main>\n");
    if (visit->view)
        html_footer(&page);
    g_string_append_printf(out, "<script>%s</script>\n</html>\n", console_js);
    return out;
}
