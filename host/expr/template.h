/* Text with fields in braces: "{agent_name} spent {cost_usd:.2f}". A brace that
 * no name follows is itself, and {{name}} is the text {name}. */
#ifndef HOST_EXPR_TEMPLATE_H
#define HOST_EXPR_TEMPLATE_H

#include "expr/path.h"

#include <stdbool.h>

/* For `types`, see path_compile(). */
sb_template *template_compile(const char *text, const char *const *types, GError **error);
void template_free(sb_template *tmpl);

/* The template {NAME}. An error names no column. */
sb_template *template_of_field(const char *name, const char *const *types, GError **error);

bool template_is_constant(const sb_template *tmpl);

/* The text with nothing escaped, or null if one of its fields is. It lives as long as the template,
 * the event and the scratch's values all do. */
sb_str template_text(const sb_template *tmpl, const sb_event *event, struct scratch *scratch);

/* Appends to `out`. Only the values are escaped, by SB_ESCAPE_... */
void template_render(GString *out, const sb_template *tmpl, const sb_event *event, uint32_t escape,
                     struct scratch *scratch);

#endif
