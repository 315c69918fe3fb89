#include "core/log.h"

#include "core/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* systemd names the journal's stream by its device and inode. */
static bool writes_to_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat facts;
    char own[48];
    return stream && fstat(STDERR_FILENO, &facts) == 0 &&
           snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)facts.st_dev, (uintmax_t)facts.st_ino) > 0 &&
           strcmp(own, stream) == 0;
}

void log_add_field(log_fields *fields, const char *key, const char *value)
{
    if (!*value || fields->length + strlen(key) + sizeof " =\"\"" > fields->size)
        return;
    char *end = stpcpy(stpcpy(stpcpy(fields->text + fields->length, " "), key), "=\"");
    for (; *value && end + sizeof "\\c\"" <= fields->text + fields->size; *end++ = *value++) {
        if (*value == '"' || *value == '\\')
            *end++ = '\\';
    }
    fields->length = stpcpy(end, "\"") - fields->text;
}

void log_at(int priority, const char *format, ...)
{
    char line[1400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_repair_utf8(line);
    for (char *c = line; *c; c++) {
        if (iscntrl((unsigned char)*c))
            *c = '?';
    }
    if (writes_to_journal())
        fprintf(stderr, "<%d>%s\n", priority, line);
    else
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}
