/* Filters as the ABI offers them. */
#ifndef HOST_EXPR_HOST_FILTER_H
#define HOST_EXPR_HOST_FILTER_H

#include <signalbus/host.h>

/* Sets the filter_... functions of `host`, which need nothing else of it. Its filters are for
 * events of any type. */
void host_offer_filters(sb_host *host);

/* sb_host.filter_new for these types. See path_compile(). */
sb_filter *host_filter_new(const char *text, const char *const *types, const sb_function *functions,
                           char *problem, size_t size);

#endif
