/* The bodies of requests. A body is one item for each event, joined and wrapped. */
#ifndef WEBHOOK_FORM_H
#define WEBHOOK_FORM_H

#include "throttle.h"

enum format {
    FORMAT_JSON,
    FORMAT_SLACK,
    FORMAT_CUSTOM, /* The `body` option. */
};

struct form {
    enum format format;
    uint64_t batch;          /* The most events in a body. */
    const sb_template *tmpl; /* `text` or `body`; may be NULL. */
    const char *summary_body;
    const sb_field *message;
};

sb_status form_read(const sb_host *host, struct form *form, bool url_is_slack);

/* The most bytes of items that belong in a body, unless it has only one. */
size_t form_capacity(const struct form *form);

/* What goes between two items. */
const char *form_separator(const struct form *form);

/* Each of these appends to `out`. */
void form_write_item(GString *out, const struct form *form, const sb_host *host,
                     const sb_event *event);
void form_write_summary_item(GString *out, const struct form *form, const sb_host *host,
                             const struct held_back *held);
void form_wrap(GString *out, const struct form *form, sb_str items);

#endif
