/* The one header that a plugin includes. A plugin links against nothing:
 *
 *     cc -shared -fPIC -I plugin-api -o my-plugin.so my-plugin.c
 *
 * Several instances may share a process, so keep state behind `user`, not in
 * static variables.
 */
#ifndef SIGNALBUS_PLUGIN_H
#define SIGNALBUS_PLUGIN_H

#include "event-types.h"
#include "host.h"
#include "option.h"

/* The descriptor. Only `name` and `init` are required. */
typedef struct sb_plugin {
    /* Filled in by SB_PLUGIN. */
    uint32_t size;
    uint16_t abi_major;
    uint16_t abi_minor;
    uint64_t option_size;

    const char *name;
    const char *help; /* One sentence for `signalbus plugins`. */
    const sb_option *options;

    /* Validates what the options' types cannot, without side effects. It runs
     * before `init`, and alone for `signalbus check` and before a reload. */
    sb_status (*check)(const sb_host *host);

    /* Registers handlers. `*user` is passed to `flush` and `fini`. If it fails,
     * the instance is refused and `fini` is not called. */
    sb_status (*init)(const sb_host *host, void **user);

    /* With `flush`, an event is acknowledged by the first successful flush
     * after it, so handlers may buffer. It runs soon after each burst of
     * events. SB_RETRY calls it again after a pause. After SB_FAIL, drop what
     * is buffered: the events come again one per flush, and those that still
     * fail are set aside. */
    sb_status (*flush)(const sb_host *host, void *user);

    /* Frees the instance. `finished` is 1 when it ends in good order, after a
     * last flush, which is the time for a summary. It is 0 when the instance
     * is about to start again from its last commit. */
    sb_status (*fini)(const sb_host *host, void *user, int32_t finished);

    /* Since 1.1. The types that the plugin emits: a name from SB_EVENT_TYPES. */
    const char *event_types;

    /* Since 1.1. Runs after `init`, once the instance is sure to start. A reload that is
     * refused calls `init` and then `fini`, so make or change files of your own here. */
    sb_status (*begin)(const sb_host *host, void *user);

    /* Since 1.1. For `signalbus backup`: copies the files that the plugin keeps itself
     * into `folder`, with at least all that it has flushed so far. It runs in a process
     * of its own, beside the running instance, and may call what `check` may, but for
     * `open_file`. After a restore, the events since the last commit come again. */
    sb_status (*backup)(const sb_host *host, const char *folder);
} sb_plugin;

/* Declares the types of event that a plugin emits and their own fields, a line
 * for each, so that the host can catch a misspelling of them anywhere in a config:
 *
 *     SB_EVENT_TYPES(emitted, "DeployStarted: version, region\n"
 *                             "DeployFinished: version, region, seconds\n");
 *     SB_PLUGIN(.name = "deploys", .init = init, .event_types = emitted);
 *
 * The text has a section of its own in the file, where the host reads it
 * without running the plugin. */
#define SB_EVENT_TYPES(name, text)                                                                 \
    static const char name[] __attribute__((section(SB_EVENT_TYPES_SECTION))) = text
#define SB_EVENT_TYPES_SECTION "signalbus_event_types"

#ifdef __cplusplus
#define SB_EXTERN extern "C"
#else
#define SB_EXTERN extern
#endif

/* Exports the descriptor: SB_PLUGIN(.name = "print-cost", .init = init); */
#define SB_PLUGIN(...)                                                                             \
    SB_EXTERN SB_EXPORT const sb_plugin signalbus_plugin;                                          \
    const sb_plugin signalbus_plugin = {.size = sizeof(sb_plugin),                                 \
                                        .abi_major = SB_ABI_MAJOR,                                 \
                                        .abi_minor = SB_ABI_MINOR,                                 \
                                        .option_size = sizeof(sb_option),                          \
                                        __VA_ARGS__}

#endif
