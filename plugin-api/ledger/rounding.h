/* Rounds amounts for people, so that what is printed adds up. */
#ifndef LEDGER_ROUNDING_H
#define LEDGER_ROUNDING_H

#include <signalbus/format.h>

/* Makes each of `picousd` a multiple of 10^-decimals dollars, less than one such step away, so
 * that their sum is their exact sum rounded half up. Those nearest to the next step go up. */
void round_to_add_up(sb_total *picousd, size_t count, int decimals);

#endif
