/* Text files that the build compiles in: see embed.sh. */
#ifndef SERVER_EMBEDDED_H
#define SERVER_EMBEDDED_H

/* By its name without folders, or NULL. */
const char *embedded_file(const char *name);

#endif
