/* Reads the words and numbers of a text file line by line. The text is borrowed, and needs no NUL at its end. */
#ifndef CORE_SCANNER_H
#define CORE_SCANNER_H

#include <percept/error.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *start;
    size_t length;
} text_span;

typedef struct {
    const char *at, *end;
    long line; /* from 1 */
} text_scanner;

/* Starts after any byte-order mark. */
text_scanner scanner_begin(const void *bytes, size_t size);

/* The line's next word, which is empty at the line's end. A backslash before that end continues the line. */
text_span scanner_word(text_scanner *text);
/* What is left of the line, trimmed. */
text_span scanner_rest(text_scanner *text);
/* Moves past the next LF, CRLF or CR. False at the end of the text. */
bool scanner_next_line(text_scanner *text);
/* Moves to the next word, on whichever line. False if there is none. */
bool scanner_find_word(text_scanner *text);
/* The line's next word, which must be a number. The failure names the line. */
percept_status scanner_number(text_scanner *text, double *value, percept_error *error);
/* Likewise for several. One too large for a float becomes NaN. */
percept_status scanner_floats(text_scanner *text, int count, float *values, percept_error *error);

/* Ignores case. */
bool span_is(text_span span, const char *word);
/* Takes "nan", "inf" and a decimal comma too, whatever the process's locale. */
bool span_number(text_span span, double *value);

#endif
