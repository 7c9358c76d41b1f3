/* Messages between the host and a worker, over a pair of sockets. */
#ifndef HOST_WORKER_LINK_H
#define HOST_WORKER_LINK_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

enum link_type {
    /* From the host. */
    LINK_SECTION,   /* First of all: the instance's section, packed. */
    LINK_QUESTION,  /* number: its id. body: a path, then names and values, each with a NUL. */
    LINK_EMITTED,   /* The reply to LINK_EMIT. number: EMITTED_... bits. */
    LINK_PRICES,    /* The reply to LINK_ASK_PRICES. number: their digest. body: them, if new. */
    LINK_POSITION,  /* The reply to LINK_ASK_POSITION. number: as sb_host.position returns it. */
    LINK_LOOKED_UP, /* The reply to LINK_LOOK_UP. number: 1 if there is a body. */

    /* From the worker. */
    LINK_OUTPUT,       /* body: a path that the plugin may write to. */
    LINK_CODE,         /* body: the path of a file that the plugin runs. */
    LINK_PREPARED,     /* On trial: it has come through init, and waits for the decision. */
    LINK_READY,        /* body: the paths that it serves, with newlines between. */
    LINK_COMMITTED,    /* number: the oldest offset that it still needs. */
    LINK_EMIT,         /* number: 1 if reserved. body: see struct emitted. */
    LINK_ANSWER,       /* number: the question's id. body: see ANSWER_HEADER_MARK. */
    LINK_LOOK_UP,      /* number: the id of the question that it is for. body: the target. */
    LINK_FAILED,       /* number: the event's hops, or LINK_NO_EVENT. body: what happened. */
    LINK_RETRYING,     /* The same. */
    LINK_RESUMED,      /* The retrying is over. */
    LINK_LOST,         /* number: of events that damage to the journal has cost. */
    LINK_LOG,          /* number: the level. body: a message for the host's log. */
    LINK_ASK_PRICES,   /* number: the digest of those that it has. */
    LINK_ASK_POSITION, /* body: the name of an instance, or nothing for the journal. */
    LINK_DESCRIPTION,  /* body: a GVariant of DESCRIPTION_TYPE. */
    LINK_END,          /* Last of all. number: an enum ending. body: what happened. */
};

enum {
    LINK_NO_EVENT = 256
};

/* Before a folder of pages, where it stands for a path: in LINK_READY, and in a question. */
#define PAGES_MARK "pages "

/* Before the name of a part of the request, in a question. No parameter has this byte. */
#define REQUEST_PART_MARK "\xff"

/* An answer is "STATUS TYPE", any headers with this before each, a newline, and the document. */
#define ANSWER_HEADER_MARK "\r"

enum ending {
    ENDED_WELL,
    ENDED_REFUSED, /* It could not start. The text names its place in the config. */
    ENDED_FLUSH,   /* A flush of several events failed. */
    ENDED_STUCK,   /* Something failed for which no event is to blame. */
    ENDED_DEAD,    /* Never sent: it crashed, exited or hung. */
};

/* Name, help, ABI major and minor; and each option's name, type, flags, default and help. */
#define DESCRIPTION_TYPE "(ssqqa(ssumss))"

enum {
    EMITTED_SYNCED = 1,
    EMITTED_HAS_ROOM = 2, /* For more events from outside. */
};

/* For each event: this, its id, its JSON and a NUL. */
struct emitted {
    uint32_t hops;
    uint32_t id_len; /* The id to give it if it has none. */
    uint32_t json_len;
};

struct message {
    enum link_type type;
    uint64_t number;
    GString *body; /* The receiver's own; it is overwritten. */
};

bool link_send(int fd, enum link_type type, uint64_t number, sb_str body);

/* For a short message to a worker that may be hung: all of it at once, or nothing. */
bool link_offer(int fd, enum link_type type, uint64_t number, sb_str body);

/* False if the other side has gone, or does not follow the protocol. */
bool link_receive(int fd, struct message *message);

#endif
