/* Checks on text that users type. */
#ifndef CORE_TEXT_H
#define CORE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#define NAME_PATTERN "[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
enum { NAME_SIZE = 65 };

bool text_is_name(const char *text);
bool text_is_utf8(const char *text);

/* Replaces each byte that is not part of a UTF-8 character with '?'. */
void text_repair_utf8(char *text);

/* Cuts white space off both ends, and a byte-order mark off the start. */
char *text_trim(char *text);

/* Appends an item to a comma-separated list, as far as it fits. */
void text_append_item(char *list, size_t size, const char *item);
/* Steps through such a list, which may be NULL. False at its end. */
bool text_next_item(const char **list, char *item, size_t size);

/* Reads an RFC 3339 time as seconds since 1970. */
bool text_parse_time(const char *text, double *seconds);

#endif
