/* Files that the build compiles in: see embed.sh. */
#ifndef SERVER_EMBEDDED_H
#define SERVER_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *name; /* without folders; NULL ends the list */
    const char *text; /* with a NUL after it */
    size_t size;
} embedded;

/* The schemas and the dashboard; and the large files that seldom change, which are three.js and the samples. */
extern const embedded embedded_files[], bundled_files[];

#endif
