#include "core/digest.h"

#include "core/file.h"

#include <nettle/base16.h>
#include <stdbool.h>
#include <stdio.h>

void digest_begin(digest_stream *stream)
{
    sha256_init(stream);
}

void digest_add(digest_stream *stream, const void *bytes, size_t size)
{
    sha256_update(stream, size, bytes);
}

void digest_end(digest_stream *stream, char digest[DIGEST_SIZE])
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_digest(stream, sizeof bytes, bytes);
    base16_encode_update(digest, sizeof bytes, bytes);
    digest[DIGEST_SIZE - 1] = '\0';
}

void digest_bytes(const void *bytes, size_t size, char digest[DIGEST_SIZE])
{
    digest_stream stream;
    digest_begin(&stream);
    digest_add(&stream, bytes, size);
    digest_end(&stream, digest);
}

percept_status digest_file(const char *path, char digest[DIGEST_SIZE], percept_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return file_unreadable(path, error);
    digest_stream stream;
    digest_begin(&stream);
    uint8_t block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        digest_add(&stream, block, size);
    percept_status status = ferror(file) ? file_unreadable(path, error) : PERCEPT_OK;
    fclose(file);
    digest_end(&stream, digest);
    return status;
}
