/* Mean field with Potts compatibility. Each iteration sets, for every pixel at once,
 *
 *     Q = softmax(log p + sum over both kernels of weight * n * K(n * Q)),   n = 1 / sqrt(K(1)),
 *
 * where K filters with a Gaussian over position and colour (appearance) or over position alone (smoothness).
 *
 * The image is cut into bands, by its size alone. Each band sums into slots of its own, which are then added to
 * the lattices in order, so threads never share a sum and their number never changes a result. */
#include "model/crf.h"

#include "core/job.h"
#include "core/pool.h"
#include "model/lattice.h"

#include <math.h>
#include <string.h>

enum { APPEARANCE, SMOOTHNESS, KERNEL_COUNT };
enum { MAX_BANDS = 8, MIN_BAND_ROWS = 60, BLOCK_PIXELS = 128, PLAIN_STRIDE = 4 };
static const int DIMENSIONS[KERNEL_COUNT] = {LATTICE_MAX_DIMENSIONS, 2};
static const int FIRST_TAP[KERNEL_COUNT + 1] = {0, LATTICE_MAX_DIMENSIONS + 1, FIELD_TAPS};

typedef struct {
    memory_arena arena; /* the job's serves one thread only */
    percept_error error;
    size_t first_pixel, pixel_count;
    uint64_t *keys[KERNEL_COUNT];
    uint32_t *vertices;                    /* for each slot, its number in its lattice */
    uint32_t first_slot[KERNEL_COUNT + 1]; /* each kernel's slots follow the last one's */
    float *messages, *sums, *block;
} band;

typedef struct {
    percept_job *job;
    const nn_kernels *kernels;
    const percept_crf *crf;
    const crf_image *image;
    field_taps *taps;
    band bands[MAX_BANDS];
    int band_count, iteration;
    lattice lattices[KERNEL_COUNT];
} mean_field;

percept_status crf_check(const percept_crf *crf, percept_error *error)
{
    const double widths[] = {crf->theta_alpha, crf->theta_beta, crf->theta_gamma};
    const double weights[] = {crf->appearance, crf->smoothness};
    bool is_valid = crf->iterations >= 1 && crf->iterations <= PERCEPT_CRF_MAX_ITERATIONS;
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        is_valid &= widths[i] >= PERCEPT_CRF_MIN_WIDTH && widths[i] <= PERCEPT_CRF_MAX_WIDTH;
    for (size_t i = 0; i < COUNT_OF(weights); i++)
        is_valid &= weights[i] >= 0 && weights[i] <= PERCEPT_CRF_MAX_WEIGHT;
    if (!is_valid)
        return FAIL(error, PERCEPT_BAD_OPTION,
                    "expected widths from %d to %d, weights from 0 to %d, and 1 to %d iterations",
                    PERCEPT_CRF_MIN_WIDTH, PERCEPT_CRF_MAX_WIDTH, PERCEPT_CRF_MAX_WEIGHT, PERCEPT_CRF_MAX_ITERATIONS);
    return PERCEPT_OK;
}

static void read_features(const mean_field *f, int kernel, size_t first, int count, float features[][BLOCK_PIXELS])
{
    float per_pixel = (float)(1 / (kernel == APPEARANCE ? f->crf->theta_alpha : f->crf->theta_gamma));
    float per_level = (float)(1 / f->crf->theta_beta);
    int width = f->image->width, u = (int)(first % width), v = (int)(first / width);
    for (int i = 0; i < count; i++) {
        features[0][i] = (float)u * per_pixel;
        features[1][i] = (float)v * per_pixel;
        if (++u == width) {
            u = 0;
            v++;
        }
    }
    const float *rgb = f->image->rgb + 3 * first;
    for (int i = 0; kernel == APPEARANCE && i < count; i++) {
        for (int c = 0; c < 3; c++)
            features[2 + c][i] = rgb[3 * i + c] * per_level;
    }
}

static percept_status locate_pixels(const mean_field *f, band *part, int kernel)
{
    enum { CORNERS = (LATTICE_MAX_DIMENSIONS + 1) * BLOCK_PIXELS };
    float features[LATTICE_MAX_DIMENSIONS][BLOCK_PIXELS], weights[CORNERS];
    uint32_t low[CORNERS], high[CORNERS], slot_before = part->first_slot[kernel] - 1;
    lattice_points points = {DIMENSIONS[kernel],
                             {features[0], features[1], features[2], features[3], features[4]},
                             .stride = BLOCK_PIXELS,
                             {low, high},
                             weights};
    key_table table = {&part->arena, .error = &part->error};
    for (size_t done = 0; done < part->pixel_count; done += BLOCK_PIXELS) {
        int count = (int)(points.count = (int64_t)MIN(part->pixel_count - done, BLOCK_PIXELS));
        TRY(key_table_reserve(&table, CORNERS));
        read_features(f, kernel, part->first_pixel + done, count, features);
        f->kernels->lattice_locate(&points);
        field_taps *taps = f->taps + part->first_pixel + done;
        for (int i = 0; i < count; i++) {
            for (int tap = FIRST_TAP[kernel], at = i; tap < FIRST_TAP[kernel + 1]; tap++, at += BLOCK_PIXELS) {
                taps[i].slots[tap] = slot_before + key_table_number(&table, (uint64_t)high[at] << 32 | low[at]);
                taps[i].weights[tap] = weights[at];
            }
        }
    }
    arena_release(&part->arena, table.entries);
    part->keys[kernel] = table.keys;
    part->first_slot[kernel + 1] = part->first_slot[kernel] + table.count;
    return PERCEPT_OK;
}

/* Leaves K(1)'s sums in the slots. */
static percept_status build_band(const mean_field *f, band *part)
{
    TRY(locate_pixels(f, part, APPEARANCE));
    TRY(locate_pixels(f, part, SMOOTHNESS));
    size_t slots = part->first_slot[KERNEL_COUNT], slot_bytes = f->image->stride * sizeof(float);
    if (!(part->vertices = arena_alloc(&part->arena, slots, sizeof *part->vertices, &part->error)) ||
        !(part->messages = arena_alloc(&part->arena, slots, slot_bytes, &part->error)) ||
        !(part->sums = arena_zeroed(&part->arena, slots, slot_bytes, &part->error)) ||
        !(part->block = arena_alloc(&part->arena, BLOCK_PIXELS, slot_bytes, &part->error)))
        return failure(&part->error);
    const field_taps *taps = f->taps + part->first_pixel;
    for (size_t i = 0; i < part->pixel_count; i++) {
        for (int tap = 0; tap < FIELD_TAPS; tap++)
            part->sums[(size_t)taps[i].slots[tap] * PLAIN_STRIDE] += taps[i].weights[tap];
    }
    return PERCEPT_OK;
}

static void build_bands(void *context, pool_part part)
{
    mean_field *f = context;
    for (int64_t i = part_begin(part, f->band_count); i < part_end(part, f->band_count); i++)
        build_band(f, &f->bands[i]);
}

static percept_status join_bands(mean_field *f, int kernel)
{
    key_table table = {&f->job->arena, .error = &f->job->error};
    size_t most = 0;
    for (const band *part = f->bands; part < f->bands + f->band_count; part++)
        most += part->first_slot[kernel + 1] - part->first_slot[kernel];
    TRY(key_table_reserve(&table, most));
    for (band *part = f->bands; part < f->bands + f->band_count; part++) {
        const uint64_t *key = part->keys[kernel];
        for (uint32_t slot = part->first_slot[kernel]; slot < part->first_slot[kernel + 1]; slot++, key++) {
            if (slot + LOOK_AHEAD < part->first_slot[kernel + 1])
                key_table_prefetch(&table, key[LOOK_AHEAD]);
            part->vertices[slot] = key_table_number(&table, *key);
        }
        arena_release(&part->arena, part->keys[kernel]);
    }
    TRY(lattice_create(f->job, &table, DIMENSIONS[kernel], f->image->stride, &f->lattices[kernel]));
    key_table_release(&table);
    return job_check(f->job);
}

static void blur_sums(mean_field *f, int stride)
{
    size_t quads = stride / 4;
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        lattice_clear(&f->lattices[kernel], stride);
        quad *values = (quad *)f->lattices[kernel].values;
        for (const band *part = f->bands; part < f->bands + f->band_count; part++) {
            for (size_t slot = part->first_slot[kernel]; slot < part->first_slot[kernel + 1]; slot++) {
                for (size_t c = 0; c < quads; c++)
                    values[part->vertices[slot] * quads + c] += ((const quad *)part->sums)[slot * quads + c];
            }
        }
        lattice_blur(f->job->resources.pool, &f->lattices[kernel]);
    }
}

static void fetch_messages(const mean_field *f, band *part, const double weights[KERNEL_COUNT])
{
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        const quad *values = (const quad *)f->lattices[kernel].values;
        size_t quads = f->lattices[kernel].stride / 4;
        float weight = (float)weights[kernel];
        for (size_t slot = part->first_slot[kernel]; slot < part->first_slot[kernel + 1]; slot++) {
            for (size_t c = 0; c < quads; c++)
                ((quad *)part->messages)[slot * quads + c] = weight * values[part->vertices[slot] * quads + c];
        }
    }
}

/* n is used both going in and coming out, so it joins the taps' weights. */
static void normalise_taps(const band *part, field_taps *taps, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
            float total = 1e-20F;
            for (int tap = FIRST_TAP[kernel]; tap < FIRST_TAP[kernel + 1]; tap++)
                total += taps[i].weights[tap] * part->messages[(size_t)taps[i].slots[tap] * PLAIN_STRIDE];
            float factor = 1 / sqrtf(total);
            for (int tap = FIRST_TAP[kernel]; tap < FIRST_TAP[kernel + 1]; tap++)
                taps[i].weights[tap] *= factor;
        }
    }
}

/* Iteration 0 starts from the scores alone, and the last one writes over them. */
static void update_band(const mean_field *f, band *part)
{
    bool first = f->iteration == 0, last = f->iteration == f->crf->iterations;
    int stride = f->image->stride;
    fetch_messages(f, part, (double[]){first ? 1 : f->crf->appearance, first ? 1 : f->crf->smoothness});
    memset(part->sums, 0, (size_t)part->first_slot[KERNEL_COUNT] * stride * sizeof(float));
    for (size_t at = part->first_pixel, end = at + part->pixel_count; at < end; at += BLOCK_PIXELS) {
        int64_t count = (int64_t)MIN(end - at, BLOCK_PIXELS);
        float *scores = f->image->scores + at * stride;
        if (first)
            normalise_taps(part, f->taps + at, count);
        f->kernels->field_update(&(field_pixels){f->taps + at, count, stride, scores, first ? NULL : part->messages,
                                                 last ? scores : part->block, last ? NULL : part->sums});
    }
}

static void update_bands(void *context, pool_part part)
{
    mean_field *f = context;
    for (int64_t i = part_begin(part, f->band_count); i < part_end(part, f->band_count); i++)
        update_band(f, &f->bands[i]);
}

static percept_status infer(mean_field *f)
{
    percept_job *job = f->job;
    pool_run(job->resources.pool, f->band_count, build_bands, f);
    for (const band *part = f->bands; part < f->bands + f->band_count; part++) {
        if (part->error.status != PERCEPT_OK) {
            job->error = part->error;
            return job_failure(job);
        }
    }
    TRY(join_bands(f, APPEARANCE));
    TRY(join_bands(f, SMOOTHNESS));
    for (f->iteration = 0; f->iteration <= f->crf->iterations; f->iteration++) {
        blur_sums(f, f->iteration == 0 ? PLAIN_STRIDE : f->image->stride);
        pool_run(job->resources.pool, f->band_count, update_bands, f);
        TRY(job_check(job));
    }
    return PERCEPT_OK;
}

percept_status crf_refine(percept_job *job, const nn_kernels *kernels, const percept_crf *crf, const crf_image *image)
{
    TRY(error_within("crf", crf_check(crf, &job->error), &job->error));
    int64_t pixels = (int64_t)image->width * image->height;
    mean_field f = {job,
                    kernels,
                    crf,
                    image,
                    job_alloc(job, pixels, sizeof *f.taps),
                    .band_count = CLAMP(image->height / MIN_BAND_ROWS, 1, MAX_BANDS)};
    for (int i = 0; i < f.band_count; i++) {
        pool_part part = {i, f.band_count};
        f.bands[i] = (band){.arena.budget = job->arena.budget,
                            .first_pixel = part_begin(part, pixels),
                            .pixel_count = part_end(part, pixels) - part_begin(part, pixels)};
    }
    percept_status status = f.taps ? infer(&f) : job_failure(job);
    for (int i = 0; i < f.band_count; i++)
        arena_clear(&f.bands[i].arena);
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        lattice_release(job, &f.lattices[kernel]);
    job_release(job, f.taps);
    return status;
}
