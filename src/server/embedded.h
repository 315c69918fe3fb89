/* Text files that the build compiles in: see embed.sh. */
#ifndef SERVER_EMBEDDED_H
#define SERVER_EMBEDDED_H

typedef struct {
    const char *name; /* without folders; NULL ends the list */
    const char *text;
} embedded;

extern const embedded embedded_files[];

#endif
