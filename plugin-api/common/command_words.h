/* The words of a command that may name files. */
#ifndef COMMON_COMMAND_WORDS_H
#define COMMON_COMMAND_WORDS_H

/* Each argument, followed by its parts: the words of a line, as in sh -c 'node handler.js', or the
 * value in --file=NAME. Free it with g_strfreev. */
char **command_words(char **arguments);

#endif
