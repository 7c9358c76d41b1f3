/* What the console shows until the ledger has an entry. */
#include "visit.h"

#define FIRST_EVENT                                                                                \
    "{\"type\": \"ModelCallComplete\", \"model\": \"gpt-4o\", \"agent_name\": \"first\",\n"        \
    "  \"usage\": {\"input_tokens\": 1200, \"output_tokens\": 300}}"

void welcome_write(struct visit *visit, bool has_file)
{
    g_autofree char *url = health_daemon_url(visit->host);
    GString *out = visit->page.out;

    visit->is_live = true;
    sb_text_puts(out, "<section class=card><h1>No events yet</h1>");
    if (!has_file) {
        markup_text(g_string_append(out, "<div class=note><p>There is no ledger. Does the config "
                                         "have this section?</div><pre>[plugin ledger]\nfile = "),
                    visit->console->ledger_path);
        sb_text_puts(out, "</pre>");
    }
    sb_text_puts(out,
                 "<p>Send one to try it out. This page changes as soon as it arrives.</p><pre>");
    markup_text(out, "echo '" FIRST_EVENT "' | signalbus emit");
    sb_text_puts(out,
                 "</pre><p>Or point an agent that speaks OpenTelemetry at this daemon:</p><pre>"
                 "export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf\n"
                 "export OTEL_EXPORTER_OTLP_ENDPOINT=");
    markup_text(out, url ? url : "");
    sb_text_puts(out, "</pre></section>\n");
    /* Events may be waiting for a ledger plugin that fails. */
    health_write_plugins(visit);
}
