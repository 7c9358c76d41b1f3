/* Filters as the ABI offers them. */
#ifndef HOST_EXPR_HOST_FILTER_H
#define HOST_EXPR_HOST_FILTER_H

#include <signalbus/host.h>

/* Sets the filter_... functions of `host`, which need nothing else of it. */
void host_offer_filters(sb_host *host);

#endif
