/* Keeps the values that this process has read from secret files out of its messages,
 * whoever has worded them. Any thread may call these. */
#ifndef HOST_BASE_SECRETS_H
#define HOST_BASE_SECRETS_H

/* Notes each line of the value, also as JSON and URLs escape it. That is for good: a rotated
 * secret may still be valid. A line under 6 bytes is left out, since it would match ordinary
 * words and numbers. */
void secrets_add(const char *value);

/* A copy of the text with "[hidden]" for each of them. Free it. */
char *secrets_hide(const char *text);

#endif
