/* Tells a provider that has left the price file from one that a bad download lacks, by waiting.
 *
 * A file beside the installed table names the provider, and is as old as the first such download.
 */
#ifndef HOST_PRICE_RETIREMENT_H
#define HOST_PRICE_RETIREMENT_H

#include <stdint.h>

/* Notes that a download drops this provider, and returns the days that are left to wait. */
int64_t retirement_days_left(const char *table_path, const char *provider);

/* For when a table has been installed. */
void retirement_forget(const char *table_path);

#endif
