/* Finds a time in a line of any format. Endings in `state_dir/followed` store the numbers. */
#ifndef HOST_BASE_TIME_TEXT_H
#define HOST_BASE_TIME_TEXT_H

#include <signalbus/base.h>

struct time_text {
    sb_str text;     /* Empty if there is none. */
    uint64_t digits; /* Up to 19, without the century. Times of one form sort by it. */
};

/* The first that looks like 2027-01-31T09:30:00.5 or 2027/01/31 09:30:00, or is a JSON
 * member's number of seconds or less since 1970. */
struct time_text time_text_find(sb_str line);

#endif
