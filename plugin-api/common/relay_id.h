/* How an event that has no id travels to another host in a span. Its key stands in for the id, by
 * which the reader drops a second copy. The reader takes it off again, since an id would let the
 * event be merged and amended there, as it was not where it came from. */
#ifndef COMMON_RELAY_ID_H
#define COMMON_RELAY_ID_H

/* The id is this, a dash, and the key as sb_format_key() writes it. */
#define RELAY_ID_PREFIX "signalbus-key"

#endif
