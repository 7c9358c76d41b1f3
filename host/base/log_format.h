/* How a line of the log looks. */
#ifndef HOST_BASE_LOG_FORMAT_H
#define HOST_BASE_LOG_FORMAT_H

#include <glib.h>
#include <stdbool.h>

/* The numbers are syslog's. */
enum log_level {
    LEVEL_ERROR = 3,   /* Something has failed, and events wait or are lost. */
    LEVEL_WARNING = 4, /* The work goes on, but someone should look. */
    LEVEL_NOTICE = 5,  /* A plugin's own words, whose weight the host cannot know. */
    LEVEL_INFO = 6,
};

#define LOG_FORMAT_CHOICES "text|json"

enum log_format {
    LOG_FORMAT_TEXT, /* These two are the daemon's, in the order of the choices. */
    LOG_FORMAT_JSON,
    LOG_FORMAT_COMMAND, /* The message alone. A process starts with this. */
};

/* Call it while there is one thread. */
void log_format_set(enum log_format format);
enum log_format log_format_get(void);

/* Appends the message as one whole line. It need not be UTF-8. */
void log_format_line(GString *out, enum log_level level, const char *message);

#endif
