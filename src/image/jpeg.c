#include "image/jpeg.h"

#include "image/raster.h"

#include <libexif/exif-data.h>
#include <setjmp.h>
#include <stdio.h>
#include <turbojpeg.h>

/* These need stdio.h first. */
#include <jerror.h>
#include <jpeglib.h>

/* Each scan costs a pass over the whole picture. Encoders write about ten. */
enum { MAX_SCANS = 500 };

/* libjpeg's own interface, since TurboJPEG's does not tell one warning from another. */
typedef struct {
    struct jpeg_decompress_struct state;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    const uint8_t *start; /* of the file */
    char complaint[JMSG_LENGTH_MAX];
} jpeg_decoder;

int exif_orientation(const void *bytes, size_t size)
{
    ExifData *exif = exif_data_new_from_data(bytes, (unsigned)MIN(size, UINT32_MAX));
    if (!exif)
        return 0;
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    bool usable = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2;
    int orientation = usable ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : 0;
    exif_data_unref(exif);
    return orientation;
}

/* Adobe's files, which are the only common kind, store the inks inverted. */
static void inks_to_rgb(raster *picture)
{
    uint8_t *samples = picture->samples;
    for (size_t i = 0; i < (size_t)picture->width * picture->height; i++) {
        unsigned key = samples[4 * i + 3];
        for (int c = 0; c < 3; c++)
            samples[3 * i + c] = (uint8_t)((samples[4 * i + c] * key + 127) / 255);
    }
    picture->channels = 3;
}

static void give_up(j_common_ptr state)
{
    jpeg_decoder *decoder = (jpeg_decoder *)state;
    state->err->format_message(state, decoder->complaint);
    longjmp(decoder->escape, 1);
}

/* Webcams put spare bytes before markers. Damage leaves them too, when it puts the decoder out of step, and without
 * restart markers that spoils all the rest of the picture. There, they must be few or all alike. */
static bool is_padding(const jpeg_decoder *decoder, int count)
{
    enum { FEW = 16 };
    if (decoder->state.input_scan_number == 0 || decoder->state.restart_interval > 0)
        return true;
    const uint8_t *end = decoder->state.src->next_input_byte;
    for (int back = 2; back <= MIN(count - FEW, end - decoder->start); back++) {
        if (end[-back] != end[-1])
            return false;
    }
    return true;
}

static void on_message(j_common_ptr state, int level)
{
    int code = state->err->msg_code;
    bool is_harmless = level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
                       (code == JWRN_EXTRANEOUS_DATA && is_padding((jpeg_decoder *)state, state->err->msg_parm.i[0]));
    if (!is_harmless)
        give_up(state);
}

static void limit_scans(j_common_ptr state)
{
    jpeg_decoder *decoder = (jpeg_decoder *)state;
    if (decoder->state.input_scan_number <= MAX_SCANS)
        return;
    snprintf(decoder->complaint, sizeof decoder->complaint, "it has more than %d scans", MAX_SCANS);
    longjmp(decoder->escape, 1);
}

/* Not inlined, so that its variables are not those of the function that the library may jump back to. */
__attribute__((noinline)) static percept_status read_pixels(jpeg_decoder *decoder, percept_job *job,
                                                            const percept_file *file, raster *picture)
{
    struct jpeg_decompress_struct *state = &decoder->state;
    jpeg_create_decompress(state);
    state->progress = &decoder->progress;
    jpeg_mem_src(state, file->bytes, file->size);
    jpeg_read_header(state, TRUE);
    bool inks = state->jpeg_color_space == JCS_CMYK || state->jpeg_color_space == JCS_YCCK;
    state->out_color_space = inks ? JCS_CMYK : JCS_RGB;
    picture->channels = inks ? 4 : 3;
    TRY(raster_allocate(job, state->image_width, state->image_height, picture));
    /* For a progressive file the library holds every coefficient. This untouched block books that memory. */
    void *stand_in = job_alloc(job, raster_bytes(picture), sizeof(int16_t));
    if (!stand_in)
        return job_failure(job);
    jpeg_start_decompress(state);
    while (state->output_scanline < state->output_height) {
        JSAMPROW row = (JSAMPROW)picture->samples + (size_t)state->output_scanline * picture->width * picture->channels;
        jpeg_read_scanlines(state, &row, 1);
    }
    jpeg_finish_decompress(state);
    job_release(job, stand_in);
    if (inks)
        inks_to_rgb(picture);
    picture->orientation = exif_orientation(file->bytes, file->size);
    return PERCEPT_OK;
}

static percept_status decode_with(jpeg_decoder *decoder, percept_job *job, const percept_file *file, raster *picture)
{
    if (setjmp(decoder->escape))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "the JPEG is damaged or cut short: %s", decoder->complaint);
    return read_pixels(decoder, job, file, picture);
}

percept_status jpeg_decode(percept_job *job, const percept_file *file, raster *picture)
{
    jpeg_decoder decoder = {.progress.progress_monitor = limit_scans, .start = file->bytes};
    decoder.state.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = give_up;
    decoder.errors.emit_message = on_message;
    percept_status status = decode_with(&decoder, job, file, picture);
    jpeg_destroy_decompress(&decoder.state);
    return status;
}

percept_status jpeg_encode(percept_job *job, const percept_image *image, int quality, jpeg_colour colour,
                           percept_file *file)
{
    int sampling = colour == JPEG_FULL_COLOUR ? TJSAMP_444 : TJSAMP_420;
    unsigned long size = tjBufSize(image->width, image->height, sampling);
    unsigned char *bytes = job_alloc(job, size, 1);
    if (!bytes)
        return job_failure(job);
    tjhandle encoder = tjInitCompress();
    bool encoded = encoder && tjCompress2(encoder, image->rgb, image->width, 0, image->height, TJPF_RGB, &bytes, &size,
                                          sampling, quality, TJFLAG_NOREALLOC) == 0;
    if (encoder)
        tjDestroy(encoder);
    *file = (percept_file){bytes, .size = size};
    return encoded ? PERCEPT_OK : JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for a JPEG encoder");
}
