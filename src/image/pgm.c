#include "image/raster.h"

#include <ctype.h>
#include <string.h>

/* Reads the next number of the header, past white space and comments. 0 if there is none. */
static uint64_t next_number(const uint8_t **cursor, const uint8_t *end)
{
    const uint8_t *c = *cursor;
    for (bool comment = false; c < end && (comment || isspace(*c) || *c == '#'); c++)
        comment = (comment || *c == '#') && *c != '\n' && *c != '\r';
    uint64_t number = 0;
    for (; c < end && isdigit(*c) && number < UINT32_MAX; c++)
        number = number * 10 + (*c - '0');
    *cursor = c;
    return number;
}

percept_status pgm_decode(percept_job *job, const percept_file *file, raster *picture)
{
    const uint8_t *cursor = (const uint8_t *)file->bytes + 2, *end = cursor - 2 + file->size;
    uint64_t width = next_number(&cursor, end), height = next_number(&cursor, end), largest = next_number(&cursor, end);
    if (largest == 0 || largest > UINT16_MAX || cursor == end || !isspace(*cursor))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the PGM's header is damaged");
    picture->sample_bytes = largest > UINT8_MAX ? 2 : 1;
    picture->white = largest == UINT16_MAX ? 0 : (int)largest;
    TRY(raster_allocate(job, width, height, picture));
    /* One white space ends the header, but Windows programs write two. */
    size_t size = raster_bytes(picture);
    cursor += (size_t)(end - cursor) == size + 2 && cursor[0] == '\r' && cursor[1] == '\n' ? 2 : 1;
    if ((size_t)(end - cursor) < size)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the PGM is cut short: it has %td of %zu bytes of pixels", end - cursor,
                        size);
    memcpy(picture->samples, cursor, size);
    raster_swap_bytes(picture);
    return PERCEPT_OK;
}
