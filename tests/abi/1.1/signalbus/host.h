/* The host's functions, as a plugin sees them.
 *
 * Call them only from inside one of your callbacks, on its thread. Callbacks
 * of one instance never overlap. A function that fails has already recorded
 * why, so a callback can simply return its status.
 *
 * Tags:
 *   [check]     May also be called from sb_plugin.check.
 *   [instance]  The result lives as long as the instance.
 *   [call]      The result lives until the next call of the same function,
 *               and no longer than the current callback.
 * The host copies whatever it keeps of an argument, except for `user`.
 */
#ifndef SIGNALBUS_HOST_H
#define SIGNALBUS_HOST_H

#include "event-types.h"
#include "filter.h"
#include "value.h"

typedef struct sb_host sb_host;
typedef struct sb_template sb_template;
typedef struct sb_file sb_file;

/* SB_OK acknowledges the event (unless the plugin has `flush`). SB_FAIL reports
 * it and sets it aside. SB_RETRY calls this handler again after a pause. */
typedef sb_status (*sb_handler)(const sb_host *host, const sb_event *event, void *user);

/* A timer's or an HTTP path's callback. A failure is reported. */
typedef sb_status (*sb_callback)(const sb_host *host, void *user);

/* Bits of the `flags` of sb_host.json. */
enum {
    SB_JSON_REDACT = 1, /* Omit `input`, `error` and unknown fields of built-in events. */
};

/* What sb_host.render does to each value that it puts into a template. */
enum {
    SB_ESCAPE_NONE = 0,
    SB_ESCAPE_LINE = 1,   /* Control characters become \n, \u001b and so on. */
    SB_ESCAPE_JSON = 2,   /* For the inside of a JSON string. */
    SB_ESCAPE_MARKUP = 3, /* &, < and > become entities. */
};

struct sb_host {
    uint32_t size;
    uint16_t abi_major;
    uint16_t abi_minor;
    const char *instance; /* NAME in [plugin NAME]. */
    int64_t timeout_ms;   /* The instance's `timeout`. Give up a wait of your own before it. */
    /* From `init` on: 1 under `serve`, and 0 under `run`, whose journal is in
     * memory. There `sync` makes nothing safe, so acknowledge no outside source. */
    int64_t durable;

    /* The bus. All but `emit` concern this instance's own handlers, and a
     * change made inside a handler applies from the next event. */

    /* Registers for exactly one type. Registered twice, a handler runs twice. */
    sb_status (*on)(const sb_host *host, const char *type, sb_handler handler, void *user);
    /* Removes one registration of `handler` with `user`, if there is one. */
    void (*off)(const sb_host *host, const char *type, sb_handler handler, void *user);
    /* The same for every type but SB_AMENDMENT. These run after a type's own handlers. */
    sb_status (*on_any)(const sb_host *host, sb_handler handler, void *user);
    void (*off_any)(const sb_host *host, sb_handler handler, void *user);
    /* Registers for each type in the plugin's option named "on"; for every
     * type if that is not set. */
    sb_status (*on_listed)(const sb_host *host, sb_handler handler, void *user);
    /* Removes the handlers of one type or, given NULL, all handlers. */
    void (*clear)(const sb_host *host, const char *type);
    /* The number registered for `type` or, given NULL, with `on_any`. */
    size_t (*handler_count)(const sb_host *host, const char *type);
    /* Publishes to every plugin, this one too, without waiting for them. Set
     * `size`, and `kind` or, for a custom event, `type`; what is left zero or
     * null is not given. A handler's event gets an id derived from its cause
     * if it has none, so that a redelivery does not double it. Elsewhere,
     * bring your own id. A chain of emits ends after eight steps. */
    sb_status (*emit)(const sb_host *host, const sb_event *event);
    /* The same for one event in the wire form. */
    sb_status (*emit_json)(const sb_host *host, const char *json, size_t len);
    /* Returns once all that was emitted is safe in the journal. The host does
     * this itself before each commit; call it to acknowledge an outside source.
     * SB_RETRY means that the journal has no room yet. The host keeps the events,
     * so do not emit them again: return, and call `sync` the next time. Until
     * there is room, a timer that has emitted is not called, and a responder's
     * `emit` gives SB_RETRY. */
    sb_status (*sync)(const sb_host *host);

    /* Reporting. Keep secrets and event text out of messages. */

    /* Writes one line to stderr, under the instance's name. [check] */
    void (*log)(const sb_host *host, const char *format, ...) SB_PRINTF(2, 3);
    /* Records why the current callback fails, and returns `status`. A message
     * that starts with "OPTION: " is reported at that option's value, and one that starts with
     * "OPTION: column N: " at its Nth character. [check] */
    sb_status (*fail)(const sb_host *host, sb_status status, const char *format, ...)
        SB_PRINTF(3, 4);
    /* Makes the pause after the coming SB_RETRY at least this long. */
    void (*retry_after)(const sb_host *host, int64_t ms);
    /* For a plugin with `flush`: tells what became of an event whose handler has
     * returned SB_OK since the last successful flush. After SB_FAIL, the next
     * commit reports that event alone, with the cause given to `fail`, and sets
     * it aside. Any status starts the callback's timeout afresh. */
    void (*settle)(const sb_host *host, sb_key key, sb_status status);

    /* Options. */

    /* A declared option; SB_VALUE_NULL if unset and without default. [check] [instance] */
    sb_value (*option)(const sb_host *host, const char *name);
    /* One member of an SB_OPT_FAMILY, counted from 0, and its suffix as typed;
     * SB_VALUE_NULL past the last. [check] [instance] */
    sb_value (*option_at)(const sb_host *host, const char *name, size_t index, const char **suffix);
    /* 1 if the instance's `when` lets no event through that has these fields.
     * `known` gives a text field's value by name, or NULL if it could be any. */
    int32_t (*rules_out)(const sb_host *host,
                         const char *(*known)(const sb_host *host, const char *field));

    /* Reading events. */

    /* Looks up a field, such as "model", "usage.output_tokens", "labels.team"
     * or "input.query". NULL if the name is misspelt. [check] [instance] */
    const sb_field *(*field)(const sb_host *host, const char *name);
    /* The SB_VALUE_... that a field has when it is not null; SB_VALUE_NULL if
     * only an event can tell. [check] */
    int64_t (*field_kind)(const sb_host *host, const sb_field *field);
    /* A field's value. Its text lives until the current callback returns. */
    sb_value (*get)(const sb_host *host, const sb_field *field, const sb_event *event);
    /* The event in the wire form, without a newline. [call] */
    sb_str (*json)(const sb_host *host, const sb_event *event, uint32_t flags);
    /* Compiles text such as "{agent_name} spent {cost_usd}". NULL if it is
     * malformed or a name is misspelt. [check] [instance] */
    const sb_template *(*template_new)(const sb_host *host, const char *text);
    /* Fills a template in. `escape` is SB_ESCAPE_... [call] */
    sb_str (*render)(const sb_host *host, const sb_template *tmpl, const sb_event *event,
                     uint32_t escape);

    /* Counting each event once. A commit stores the instance's position, its
     * saved state and the length of its files together, and a restart goes
     * back to all three. */

    /* Replaces the saved state. Call it from `flush`. */
    void (*save_state)(const sb_host *host, const void *data, size_t len);
    /* The state as last saved, with `ptr` NULL if none. It lives until the next
     * `save_state` or `append_state`. Begin it with a format version of your own. */
    sb_str (*saved_state)(const sb_host *host);
    /* Opens a file to append to, or stdout for "-" and stderr for "/dev/stderr". The host buffers
     * it, reports failed writes, follows logrotate, and after a crash cuts a regular file back to
     * its committed length. Call it from `init`; under `check` it only tests that the path can be
     * written. NULL on failure. [check] [instance] */
    sb_file *(*open_file)(const sb_host *host, const char *path);
    /* Appends whole lines. */
    void (*write)(const sb_host *host, sb_file *file, const char *data, size_t len);

    /* Callbacks without an event. */

    /* Calls `timer` between events, `ms` milliseconds after its last call ended.
     * While it returns SB_RETRY, a shorter pause grows to two seconds. */
    sb_status (*every)(const sb_host *host, int64_t ms, sb_callback timer, void *user);
    /* Answers GET requests for `path`, such as "/v1/budget", on the daemon's
     * port, once the instance has handled the events that came before the
     * request, or after a second if it is further behind. Answers for "/metrics" are added to the
     * host's own. Of several instances on another path, a 429 is sent, or else the answer with the
     * highest status; the longest of equal ones. With the parameter all=1, all are sent as JSON.
     * Call it from `init`. */
    sb_status (*serve)(const sb_host *host, const char *path, sb_callback responder, void *user);
    /* In a responder: a decoded parameter of the query, or NULL. [call] */
    const char *(*parameter)(const sb_host *host, const char *name);
    /* In a responder: sets the answer. */
    void (*respond)(const sb_host *host, int32_t http_status, const char *content_type,
                    const char *body, size_t len);

    /* Since 1.1. Pricing calls again, for a plugin that stores them. */

    /* Asks for the prices that the host has in force, which `price` uses from
     * then on. The number changes whenever they do; it is 0 on failure. */
    uint64_t (*prices_digest)(const sb_host *host);
    /* The call as it is priced now, at its own time. A billed cost stays, and
     * a cost that has no rates any more stays as a guess. The result may point
     * into `call`. NULL on failure. [call] */
    const sb_model_call_complete *(*price)(const sb_host *host, const sb_model_call_complete *call);

    /* Since 1.1. A large saved state. */

    /* Adds to the end of the saved state, at the cost of these bytes alone. Call it
     * from `flush` with what has changed; `saved_state` gives the whole and all
     * additions, end to end. Returns 0 and adds nothing if there is no state yet, or
     * if it would have grown by half since it was whole: call `save_state` then. */
    int32_t (*append_state)(const sb_host *host, const void *data, size_t len);

    /* Since 1.1. The value of `timezone` in [host]; NULL stands for UTC. A reload
     * that changes it restarts the instance. [check] [instance] */
    const char *timezone;

    /* Since 1.1. Filters in the language of `when`. These may be called at any time and on any
     * thread, with one thread at a time for each filter. */

    /* Compiles a filter of the types in the instance's `on`, or else of any. Given `functions`, it
     * compares those with numbers instead, and fields stand only in their arguments. NULL if `text`
     * is malformed; then `problem` gets up to `size` bytes that say where and why. [check] */
    sb_filter *(*filter_new)(const sb_host *host, const char *text, const sb_function *functions,
                             char *problem, size_t size);
    /* The name of a field that it compares, counted from 0; NULL past the last. [check] */
    const char *(*filter_field)(const sb_filter *filter, size_t index);
    /* Likewise, one use of a function. It lives as long as the filter. [check] */
    sb_term *(*filter_term)(const sb_filter *filter, size_t index);
    /* 1 if it holds. The event may be one that you made; its text ends with a NUL. A filter that
     * has terms reads their values, and no event. [check] */
    int32_t (*filter_matches)(sb_filter *filter, const sb_event *event);
    /* It takes NULL too. [check] */
    void (*filter_free)(sb_filter *filter);

    /* Since 1.1. The instance of that name is done with every event whose `seq` is under the
     * result. Given NULL, it is the `seq` that the journal gives out next. 0 on failure, as when
     * there is no such instance. Call it from `begin` on. */
    uint64_t (*position)(const sb_host *host, const char *instance);

    /* Since 1.1. Pages for people's browsers. */

    /* Answers GET requests for `folder`, such as "/console/", and for all paths under it.
     * The host's token plays no part here: ANYONE WHO CAN REACH THE PORT CAN ASK, so check a
     * login of your own. Other sites may link to these pages, but not load them. The host
     * waits 12 seconds for an answer. Call it from `init`. */
    sb_status (*serve_pages)(const sb_host *host, const char *folder, sb_callback responder,
                             void *user);
    /* In such a responder: one of these parts of the request, or NULL if it has none. [call]
     *   "path"    Decoded.
     *   "query"   As it came.
     *   "cookie"  The header.
     *   "scheme"  "http" or "https", as the daemon's port speaks.
     *   "sender"  "owner" for a command of the daemon's own user, on its socket. */
    const char *(*request)(const sb_host *host, const char *part);
    /* In such a responder: adds a header to the answer. It refuses control characters. */
    sb_status (*respond_header)(const sb_host *host, const char *name, const char *value);
    /* In such a responder: for "status", what `signalbus status --json` prints; for a target
     * such as "/v1/budget?all=1", the body that the daemon's port gives, within a second.
     * `ptr` is NULL if the request for the page is no longer waiting. [call] */
    sb_str (*look_up)(const sb_host *host, const char *target);

    /* Since 1.1. Like `settle` with SB_FAIL, for an event that the plugin has kept past a flush.
     * The next commit sets it aside from its wire form, with that `key` and `seq`. Report the cause
     * yourself. Call it from `begin` on. */
    sb_status (*set_aside)(const sb_host *host, sb_key key, uint64_t seq, sb_str json);

    /* Since 1.1. Names a file that the instance runs, such as a script or a library, by its
     * absolute path. A reload replaces the instance if that file has changed since. [check] */
    void (*watch_code)(const sb_host *host, const char *path);

    /* Since 1.1. The environment for programs that the plugin starts: NAME=VALUE, up to a NULL. It
     * lacks other sections' variables, even where the plugin is a thread. [check] [instance] */
    const char *const *environment;
};

#endif
