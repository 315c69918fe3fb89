/* SHA-256, as lower-case hexadecimal. */
#ifndef CORE_DIGEST_H
#define CORE_DIGEST_H

#include <nettle/sha2.h>
#include <percept/error.h>
#include <stddef.h>

enum { DIGEST_SIZE = 65 };

typedef struct sha256_ctx digest_stream;
void digest_begin(digest_stream *stream);
void digest_add(digest_stream *stream, const void *bytes, size_t size);
void digest_end(digest_stream *stream, char digest[DIGEST_SIZE]);

void digest_bytes(const void *bytes, size_t size, char digest[DIGEST_SIZE]);

/* A file that does not exist gives PERCEPT_NOT_FOUND. */
percept_status digest_file(const char *path, char digest[DIGEST_SIZE], percept_error *error);

#endif
