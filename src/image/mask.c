/* Rasters as masks. Tools save one as labels on black, as transparency, as probabilities or through a colour map. */
#include "image/raster.h"

#include <math.h>
#include <string.h>

typedef struct {
    int width, height;
    float *levels; /* brightness, or opacity where that varies */
    float lowest, highest;
    bool is_coloured;
} mask_levels;

static void find_range(mask_levels *mask)
{
    mask->lowest = INFINITY;
    mask->highest = -INFINITY;
    for (size_t i = 0; i < (size_t)mask->width * mask->height; i++) {
        mask->levels[i] = isnan(mask->levels[i]) ? 0 : CLAMP(mask->levels[i], -1e30F, 1e30F);
        mask->lowest = MIN(mask->lowest, mask->levels[i]);
        mask->highest = MAX(mask->highest, mask->levels[i]);
    }
}

static void read_levels(const raster *picture, mask_levels *mask)
{
    size_t count = (size_t)picture->width * picture->height, channels = picture->channels;
    if (channels % 2 == 0) {
        for (size_t i = 0; i < count; i++)
            raster_read(picture, (i + 1) * channels - 1, 1, &mask->levels[i]);
        find_range(mask);
        /* Less than half opaque, somewhere: a veil over the whole picture selects nothing. */
        if (mask->lowest < mask->highest / 2)
            return;
    }
    /* JPEG leaves faint ripples around every edge. */
    float black = strcmp(picture->format, "JPEG") == 0 ? 127 : -INFINITY;
    for (size_t i = 0; i < count; i++) {
        float pixel[4] = {0};
        raster_read(picture, i * channels, channels, pixel);
        bool is_grey = channels < 3 || (pixel[0] == pixel[1] && pixel[1] == pixel[2]);
        float luma = is_grey ? pixel[0] : 0.3F * pixel[0] + 0.6F * pixel[1] + 0.1F * pixel[2];
        mask->levels[i] = MAX(pixel[0], MAX(pixel[1], pixel[2])) > black ? luma : 0;
        mask->is_coloured |= !is_grey;
    }
    find_range(mask);
}

/* Labels and cut-out photographs rise from black in one step. Probabilities fade into it, or speckle it. */
static bool is_on_black(const mask_levels *mask)
{
    enum { MAX_LABELS = 8 };
    size_t count = (size_t)mask->width * mask->height, black = 0, faint = 0, edges = 0, faint_edges = 0;
    bool seen[256] = {false};
    int distinct = 0;
    if (mask->lowest > 0 || mask->highest < 128)
        return mask->lowest <= 0;
    for (size_t i = 0; i < count; i++) {
        float here = MAX(mask->levels[i], 0), left = i ? MAX(mask->levels[i - 1], 0) : here;
        int bin = (int)(255 * (here / mask->highest));
        distinct += !seen[bin];
        seen[bin] = true;
        black += here == 0;
        faint += here > 0 && here < mask->highest / 4;
        edges += (here == 0) != (left == 0);
        faint_edges += (here == 0) != (left == 0) && here + left < mask->highest / 4;
    }
    bool fades = faint_edges > edges * 9 / 10;
    return distinct > MAX_LABELS ? black > count / 100 && (mask->is_coloured || !fades)
                                 : !fades || faint_edges < faint / 5;
}

/* Without black, the picture must fall into a dark part and a bright one. Many colour maps run from light to dark, so
 * colours are believed only if the dark part is also what surrounds the bright one. */
static bool splits_in_two(const mask_levels *mask)
{
    size_t count = (size_t)mask->width * mask->height, between = 0, bright = 0, border = 0, bright_border = 0;
    float range = mask->highest - mask->lowest;
    for (int v = 0; v < mask->height; v++) {
        for (int u = 0; u < mask->width; u++) {
            float level = (mask->levels[(size_t)v * mask->width + u] - mask->lowest) / range;
            bool is_border = u == 0 || v == 0 || u == mask->width - 1 || v == mask->height - 1;
            between += level > 0.25F && level < 0.75F;
            bright += level >= 0.75F;
            border += is_border;
            bright_border += is_border && level > 0.5F;
        }
    }
    if (mask->is_coloured)
        return mask->lowest < mask->highest / 3 && between <= bright / 4 && bright_border < border / 2;
    return mask->lowest <= mask->highest / 2 && between <= (mask->highest < 128 ? 0 : count / 5);
}

/* The level above which a pixel is selected. */
static percept_status find_threshold(percept_job *job, const raster *picture, const mask_levels *mask, float *threshold)
{
    bool is_float = picture->kind == SAMPLE_FLOAT;
    *threshold = is_float && mask->lowest >= 0 && mask->highest <= 1 ? 0.5F : 0;
    /* Probabilities; logits; one grey all over; and anything on black. */
    if (*threshold > 0 || mask->lowest < 0 || (mask->lowest == mask->highest && !mask->is_coloured) ||
        is_on_black(mask))
        return PERCEPT_OK;
    *threshold = (mask->lowest + mask->highest) / 2;
    if (mask->lowest < mask->highest && splits_in_two(mask))
        return PERCEPT_OK;
    return JOB_FAIL(job, PERCEPT_BAD_FILE,
                    "it has no black background, and its %s do not tell which part is meant; "
                    "save it as white on black, without a colour map or palette",
                    mask->is_coloured ? "colours" : "greys");
}

percept_status percept_mask_decode(percept_job *job, const percept_file *file, percept_mask *mask)
{
    raster picture;
    TRY(raster_decode(job, file, &picture));
    TRY(raster_require_upright(job, &picture));
    size_t count = (size_t)picture.width * picture.height;
    mask_levels found = {picture.width, picture.height, .levels = job_alloc(job, count, sizeof(float))};
    uint8_t *selected = job_alloc(job, count, 1);
    if (!found.levels || !selected)
        return job_failure(job);
    read_levels(&picture, &found);
    job_release(job, picture.samples);
    float threshold;
    TRY(find_threshold(job, &picture, &found, &threshold));
    for (size_t i = 0; i < count; i++)
        selected[i] = found.levels[i] > threshold;
    job_release(job, found.levels);
    *mask = (percept_mask){picture.width, picture.height, selected};
    return PERCEPT_OK;
}
