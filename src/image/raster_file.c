/* Tells a file's format by its content, and hands it to that format's decoder. */
#include "image/raster.h"

#include <string.h>

#define MAGIC(text) text, sizeof(text) - 1

percept_status raster_decode(percept_job *job, const percept_file *file, raster *picture)
{
    /* Those with no decoder are here to be refused by name. */
    static const struct {
        const char *name, *magic;
        size_t magic_size;
        percept_status (*decode)(percept_job *job, const percept_file *file, raster *picture);
    } formats[] = {
        {"JPEG", MAGIC("\xff\xd8\xff"), jpeg_decode},
        {"PNG", MAGIC("\x89PNG"), png_decode},
        {"TIFF", MAGIC("II*\0"), tiff_decode},
        {"TIFF", MAGIC("MM\0*"), tiff_decode},
        {"TIFF", MAGIC("II+\0"), tiff_decode},
        {"TIFF", MAGIC("MM\0+"), tiff_decode},
        {"PGM", MAGIC("P5"), pgm_decode},
        {"NPY", MAGIC("\x93NUMPY"), npy_decode},
        {"OpenEXR", MAGIC("v/1\x01"), NULL},
        {"GIF", MAGIC("GIF8"), NULL},
        {"BMP", MAGIC("BM"), NULL},
        {"WebP", MAGIC("RIFF"), NULL},
        {"ASCII PGM", MAGIC("P2"), NULL},
        {"PPM", MAGIC("P6"), NULL},
        {"ZIP or NPZ", MAGIC("PK\3\4"), NULL},
    };
    *picture = (raster){.channels = 1, .sample_bytes = 1};
    if (file->size == 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the file is empty");
    if (file->encoding != PERCEPT_ENCODED)
        return raw_decode(job, file, picture);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (file->size < formats[i].magic_size || memcmp(file->bytes, formats[i].magic, formats[i].magic_size) != 0)
            continue;
        picture->format = formats[i].name;
        errno = 0;
        if (formats[i].decode)
            return error_unless_starved(formats[i].decode(job, file, picture), &job->error);
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s is not supported; save it as PNG or TIFF", picture->format);
    }
    return JOB_FAIL(
        job, PERCEPT_BAD_FILE,
        "these %zu bytes are not JPEG, PNG, TIFF, PGM or NPY nor, as depth, PCD or PLY; raw pixels need their "
        "format and size, and curl sends a file's content only after @",
        file->size);
}
