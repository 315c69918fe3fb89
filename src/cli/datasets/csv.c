#include "cli/datasets/csv.h"

#include "core/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

char csv_separator(const char *line)
{
    const char *separator = ";\t, ";
    while (*separator != ' ' && !strchr(line, *separator))
        separator++;
    return *separator;
}

void csv_split(char *line, char separator, char *fields[CSV_MAX_FIELDS])
{
    for (int i = 0; i < CSV_MAX_FIELDS; i++) {
        char *field = line, *out = line;
        for (bool quoted = false; *line && (quoted || *line != separator); line++) {
            if (*line == '"' && !(quoted && line[1] == '"'))
                quoted = !quoted;
            else
                *out++ = *(line += *line == '"');
        }
        line += separator == ' ' ? strspn(line, " ") : *line != '\0';
        *out = '\0';
        fields[i] = text_trim(field);
    }
}

bool csv_number(char *field, double *value)
{
    char *comma = strchr(field, ','), *end;
    if (comma)
        *comma = '.';
    *value = strtod(field, &end);
    return *field && !*end && isfinite(*value);
}
