#include "core/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

bool text_is_name(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (length > 0 && text[length] && strchr("_.-", text[length])))
        length++;
    return length > 0 && length < NAME_SIZE && text[length] == '\0';
}

/* The bytes in the character at `text`, or 0 if it is malformed, overlong or a surrogate. */
static int character_length(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    int length = __builtin_clz(~((uint32_t)bytes[0] << 24));
    if (length < 2 || length > 4)
        return 0;
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3f);
    }
    return point >= smallest[length] && point <= 0x10ffff && (point < 0xd800 || point > 0xdfff) ? length : 0;
}

bool text_is_utf8(const char *text)
{
    for (int length; *text; text += length) {
        if ((length = character_length(text)) == 0)
            return false;
    }
    return true;
}

void text_repair_utf8(char *text)
{
    for (; *text; text += character_length(text)) {
        if (character_length(text) == 0)
            *text = '?';
    }
}

char *text_trim(char *text)
{
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

void text_append_item(char *list, size_t size, const char *item)
{
    size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", item);
}

bool text_parse_time(const char *text, double *seconds)
{
    struct tm fields = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &fields);
    if (!rest || !*rest || !strchr("Tt ", *rest) || !(rest = strptime(rest + 1, "%H:%M:%S", &fields)))
        return false;
    double fraction = 0, place = 1;
    if (rest[0] == '.' && isdigit((unsigned char)rest[1])) {
        for (rest++; isdigit((unsigned char)*rest); rest++)
            fraction += (*rest - '0') * (place /= 10);
    }
    struct tm zone = {0};
    if (strcmp(rest, "z") != 0 && (!(rest = strptime(rest, "%z", &zone)) || *rest))
        return false;
    int day = fields.tm_mday;
    *seconds = (double)(timegm(&fields) - zone.tm_gmtoff) + fraction;
    return fields.tm_mday == day; /* timegm would turn 30 February into March */
}

bool text_next_item(const char **list, char *item, size_t size)
{
    if (!*list || !*(*list += strspn(*list, ", \t")))
        return false;
    size_t length = strcspn(*list, ",");
    snprintf(item, size, "%.*s", (int)length, *list);
    text_trim(item);
    *list += length;
    return true;
}
