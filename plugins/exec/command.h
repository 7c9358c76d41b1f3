/* The program that an instance runs, as its options describe it. */
#ifndef EXEC_COMMAND_H
#define EXEC_COMMAND_H

#include <glib.h>
#include <signalbus/plugin.h>

struct command {
    char *program; /* An absolute path. */
    char **arguments;
    char **environment;
    const char *folder;
    int64_t patience_ms;   /* For one event. It ends just before the host's timeout would. */
    int64_t last_words_ms; /* After that, to say where it hangs. */
};

/* Reads the options and finds the program. Clear the command in any case. */
sb_status command_read(const sb_host *host, struct command *command);
void command_clear(struct command *command);

/* `name` as it is found from `folder`. Free the result. */
char *command_path_from(const char *folder, const char *name);

/* Logs each argument that is a file which this user cannot read. The program may not need to. */
void command_note_closed_script(const sb_host *host, const struct command *command);

/* Appends the line that the program gets for an event. */
void command_add_line(const sb_host *host, GString *lines, const sb_event *event);

/* Records errno as the reason why the program did not start, and returns SB_RETRY. */
sb_status command_blame_start(const sb_host *host, const struct command *command);
/* Records that it took too long, and returns `status`. */
sb_status command_blame_timeout(const sb_host *host, sb_status status);

#endif
