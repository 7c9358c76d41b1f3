/* What nats-out and nats-in share: their options, and a connection to a checked stream.
 *
 * The stream NAME with N partitions has the subjects NAME.v1.N.0 and up, and a message
 * is events in the wire form, one a line. A host with another format or another N finds
 * subjects that are not its own, and stops.
 *
 * libnats does not reconnect by itself here. Any fault closes the connection, and the
 * next broker_open checks the stream afresh, because the broker may have lost it.
 */
#ifndef NATS_PLUGIN_BROKER_H
#define NATS_PLUGIN_BROKER_H

#include "common/clock.h"

#include <nats/nats.h>
#include <signalbus/plugin.h>
#include <signalbus/text.h>

enum {
    MOST_PARTITIONS = 256,
    USUAL_MESSAGE = 256 << 10,               /* Only a lone event makes a larger one. */
    LARGEST_MESSAGE = (8 << 20) - (1 << 10), /* Leaves room under a host's limit for one event. */
};

/* With the stream's name after it, the field that nats-in adds to each event. */
#define VIA_PREFIX "via_"

/* The header in which nats-out names its `partition_by`. Release 0.1.0 sends none. */
#define PARTITION_HEADER "Signalbus-Partition-By"

/* The bytes that this header adds to a message. They count against each of the broker's limits. */
static inline size_t partition_header_size(const char *field)
{
    return field ? strlen("NATS/1.0\r\n" PARTITION_HEADER ": \r\n\r\n") + strlen(field) : 0;
}

// clang-format off
#define BROKER_OPTIONS \
    {"servers", SB_OPT_TEXT, SB_OPT_REQUIRED, .help = "The broker's nodes, as nats://HOST:PORT or tls://HOST:PORT, with commas between."}, \
    {"stream", SB_OPT_TEXT, .fallback = "signalbus", .help = "The JetStream stream; it is created if missing."}, \
    {"partitions", SB_OPT_INT, .fallback = "8", .help = "How many the stream has; the same on every host."}, \
    {"replicas", SB_OPT_INT, .help = "The copies of a new stream; by default 3 on a cluster, else 1."}, \
    {"max_size", SB_OPT_SIZE, .fallback = "1GiB", .help = "The most that a new stream holds before senders have to wait."}, \
    {"user", SB_OPT_TEXT, .help = "The user to log in as."}, \
    {"password", SB_OPT_TEXT, SB_OPT_SECRET, .help = "That user's password."}, \
    {"token", SB_OPT_TEXT, SB_OPT_SECRET, .help = "A token to log in with."}, \
    {"credentials", SB_OPT_PATH, SB_OPT_READ_ONLY, .help = "A .creds file to log in with."}, \
    {"tls_ca", SB_OPT_PATH, SB_OPT_READ_ONLY, .help = "PEM certificates to trust, besides the system's; requires TLS."}, \
    {"tls_cert", SB_OPT_PATH, SB_OPT_READ_ONLY, .help = "A PEM client certificate chain; requires TLS."}, \
    {"tls_key", SB_OPT_PATH, SB_OPT_READ_ONLY, .help = "Its PEM private key."}
// clang-format on

struct broker {
    const sb_host *host;
    const char *stream;
    uint32_t partitions;
    char *prefix;       /* Of subjects: NAME.v1.N */
    GPtrArray *servers; /* Of GUri. */
    guint next_server;
    int64_t deadline_ms; /* For all the waits of the current callback. */

    /* While it is open. */
    natsConnection *connection;
    jsCtx *js;
    char server[128]; /* The one in use or last tried, for messages. */
    size_t message_limit;
};

/* broker.c */

/* Reads and checks the options, without using the network. Clear it even if this fails. */
sb_status broker_init(struct broker *broker, const sb_host *host);
void broker_clear(struct broker *broker);

/* Starts the clock for one callback. */
void broker_begin(struct broker *broker);

/* How long the next request may take, and the same as libnats wants it. */
int64_t broker_wait_ms(const struct broker *broker);
jsOptions broker_request_options(const struct broker *broker);

bool broker_is_open(const struct broker *broker);

/* Connects and checks the stream, unless it is open. SB_OK or SB_RETRY. */
sb_status broker_open(struct broker *broker);
void broker_close(struct broker *broker);

/* Records that `what` failed with `status`, closes the connection, and returns SB_RETRY. */
sb_status broker_fail(struct broker *broker, natsStatus status, const char *what);

/* connect.c */

sb_status connect_read_options(struct broker *broker);

/* Tries each server once, starting after the last one used. */
sb_status connect_to_any(struct broker *broker);

/* libnats's words for the failure that this thread has just had. */
const char *connect_last_error(natsStatus status);

/* stream.c */

/* Creates the stream if it is missing, checks it, and sets `message_limit`. */
sb_status stream_prepare(struct broker *broker);

#endif
