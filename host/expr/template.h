/* Text with fields in braces: "{agent_name} spent {cost_usd:.2f}". A brace that
 * no name follows is itself, and {{name}} is the text {name}. */
#ifndef HOST_EXPR_TEMPLATE_H
#define HOST_EXPR_TEMPLATE_H

#include "expr/path.h"

/* For `types`, see path_compile(). */
sb_template *template_compile(const char *text, const char *const *types, GError **error);
void template_free(sb_template *tmpl);

/* Appends to `out`. Only the values are escaped, by SB_ESCAPE_... */
void template_render(GString *out, const sb_template *tmpl, const sb_event *event, uint32_t escape,
                     struct scratch *scratch);

#endif
