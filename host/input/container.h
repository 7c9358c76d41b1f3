/* The log files of containers. Each line wraps a line that the program wrote, or a part of one:
 *
 *     Docker      {"log":"TEXT\n","stream":"stdout","time":"TIME"}     (a part has no \n)
 *     Kubernetes  TIME stdout F TEXT                                   (a part has P for F)
 *
 * Parts stay unconsumed until their line has ended, so no position ever falls between them.
 */
#ifndef HOST_INPUT_CONTAINER_H
#define HOST_INPUT_CONTAINER_H

#include "input/feed.h"

bool container_is_docker(const struct feed *feed, const struct json *record);
bool container_is_cri(const struct feed *feed, sb_str line);

/* Decodes and passes the current line, which is one of those, and any that continue it.
 * False if that takes more text. */
bool container_feed(struct feed *feed);

/* How many bytes of these lines leave no split line open. It is for a sender. */
size_t container_whole_part(sb_str lines);

#endif
