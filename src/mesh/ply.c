#include "mesh/ply.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int bytes_of(const char *type)
{
    if (strstr(type, "char") || strchr(type, '8'))
        return 1;
    return strstr(type, "short") || strstr(type, "16") ? 2 : strstr(type, "double") || strstr(type, "64") ? 8 : 4;
}

static double count_words(const char *text, const char *end)
{
    size_t words = 0;
    for (bool in_word = false; text < end; in_word = !isspace((unsigned char)*text++))
        words += !in_word && !isspace((unsigned char)*text);
    return (double)words;
}

bool ply_is_cut_short(const char *bytes, size_t size)
{
    const char *end = bytes + size;
    double records = 0, words = 0, binary_bytes = 0;
    bool is_text = false;
    for (const char *line_end; (line_end = memchr(bytes, '\n', end - bytes)); bytes = line_end + 1) {
        char line[128], word[5][24] = {""};
        snprintf(line, sizeof line, "%.*s", (int)(line_end - bytes), bytes);
        sscanf(line, "%23s %23s %23s %23s %23s", word[0], word[1], word[2], word[3], word[4]);
        if (strcmp(word[0], "end_header") == 0)
            return is_text ? count_words(line_end, end) < words : (double)(end - line_end - 1) < binary_bytes;
        is_text |= strcmp(word[0], "format") == 0 && strcmp(word[1], "ascii") == 0;
        records = strcmp(word[0], "element") == 0 ? strtod(word[2], NULL) : records;
        if (strcmp(word[0], "property") != 0)
            continue;
        /* A face has three corners or more. Other lists may be empty. */
        bool is_list = strcmp(word[1], "list") == 0;
        int items = is_list && strncmp(word[4], "vertex_ind", strlen("vertex_ind")) == 0 ? 3 : 0;
        words += records * (1 + items);
        binary_bytes += records * (bytes_of(word[is_list ? 2 : 1]) + items * bytes_of(word[3]));
    }
    return true;
}
