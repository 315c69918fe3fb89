#include "server/http/multipart.h"

#include "core/common.h"
#include "core/error.h"

#include <stdio.h>
#include <string.h>

enum { MAX_BOUNDARY = 200, MAX_HEADERS = 4096, MAX_PART_NAME = 80 };

bool multipart_is_form(const char *content_type)
{
    static const char form[] = "multipart/form-data";
    return content_type && strncasecmp(content_type, form, sizeof form - 1) == 0;
}

/* Finds `; key=value` or `; key="value"` before the end of a header's line. */
static bool find_parameter(const char *header, const char *key, char *value, size_t size)
{
    for (const char *c = header + strcspn(header, ";\r"); *c == ';'; c += strcspn(c, ";\r")) {
        c += strspn(c, "; \t");
        size_t key_length = strcspn(c, "=;\r");
        bool wanted = key_length == strlen(key) && strncasecmp(c, key, key_length) == 0;
        if (*(c += key_length) != '=')
            continue;
        bool quoted = c[1] == '"';
        c += 1 + quoted;
        size_t length = strcspn(c, quoted ? "\"\r" : "; \t\r");
        if (wanted)
            return length > 0 && snprintf(value, size, "%.*s", (int)length, c) < (int)size;
        c += length;
    }
    return false;
}

/* A part starts with the line break after its delimiter, and its headers end at an empty line. */
static percept_status read_part(const char *part, size_t size, multipart_visitor *visit, void *context,
                                percept_error *error)
{
    char headers[MAX_HEADERS + 1], name[MAX_PART_NAME];
    const char *blank = memmem(part, MIN(size, MAX_HEADERS), "\r\n\r\n", 4);
    size_t length = blank ? (size_t)(blank - part) : 0;
    memcpy(headers, part, length);
    headers[length] = '\0';
    const char *disposition = strcasestr(headers, "\r\nContent-Disposition:");
    if (!disposition || !find_parameter(disposition + 2, "name", name, sizeof name))
        return FAIL(error, PERCEPT_BAD_REQUEST, "a part of the form has no Content-Disposition with a short name");
    return visit(context, name, part + length + 4, size - length - 4);
}

percept_status multipart_parse(const char *content_type, const char *body, size_t size, multipart_visitor *visit,
                               void *context, percept_error *error)
{
    char delimiter[MAX_BOUNDARY + 5] = "\r\n--";
    if (!find_parameter(content_type, "boundary", delimiter + 4, sizeof delimiter - 4))
        return FAIL(error, PERCEPT_BAD_REQUEST,
                    "Content-Type has no boundary; let the HTTP library set that header itself");
    size_t length = strlen(delimiter);
    /* The first delimiter needs no line break before it. */
    const char *end = body + size, *at = memmem(body, size, delimiter + 2, length - 2);
    if (!at)
        return FAIL(error, PERCEPT_BAD_REQUEST, "the body does not hold the boundary that Content-Type names");
    for (at += length - 2; end - at < 2 || memcmp(at, "--", 2) != 0; at += length) {
        const char *part = at;
        if (!(at = memmem(part, end - part, delimiter, length)))
            return FAIL(error, PERCEPT_BAD_REQUEST, "the form is cut short, or its lines do not end in CRLF");
        TRY(read_part(part, at - part, visit, context, error));
    }
    return PERCEPT_OK;
}
