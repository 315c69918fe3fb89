/* Finds the extrema of a difference of Gaussians, and describes only those that are kept. */
#include "tasks/place/local/sift.h"

#include "tasks/place/local/sift_descriptor.h"
#include "tasks/place/tuning.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_OCTAVES = 5, STEPS = 3, LEVELS = STEPS + 3, BORDER = 4, MIN_SIDE = 4 * BORDER, MAX_EXTREMA = 16384 };
enum { BUCKET_COLUMNS = 8, BUCKET_ROWS = 6 };

typedef struct {
    const grey_image *level;
    int octave;
    float u, v, scale; /* in the octave's pixels */
    float priority;
} extremum;

typedef struct {
    const nn_kernels *kernels;
    const sift_request *request;
    grey_image levels[MAX_OCTAVES][LEVELS];
    extremum *extrema;
    int count;
} scale_space;

static keypoint as_keypoint(const scale_space *space, const extremum *at, float angle)
{
    const grey_image *whole = space->levels[0];
    float step = (float)(1 << at->octave);
    return (keypoint){(at->u * step + 0.5F) / (float)whole->width, (at->v * step + 0.5F) / (float)whole->height,
                      at->scale * step / (float)MAX(whole->width, whole->height), angle};
}

static float difference(const grey_image *level, int at)
{
    return level[1].values[at] - level[0].values[at];
}

/* Keeps an extremum of its own level if it is one across scales too, and does not lie along an edge. */
static void refine_extremum(scale_space *space, int octave, int step, int u, int v)
{
    const grey_image *level = &space->levels[octave][step];
    int width = level->width, at = v * width + u;
    float centre = difference(level, at), finer = difference(level - 1, at), coarser = difference(level + 1, at);
    if (centre * (centre - finer) <= 0 || centre * (centre - coarser) <= 0)
        return;
    float left = difference(level, at - 1), right = difference(level, at + 1), up = difference(level, at - width),
          down = difference(level, at + width);
    float uu = left + right - 2 * centre, vv = up + down - 2 * centre,
          uv = (difference(level, at + width + 1) - difference(level, at + width - 1) -
                difference(level, at - width + 1) + difference(level, at - width - 1)) /
               4;
    float determinant = uu * vv - uv * uv, du = (right - left) / 2, dv = (down - up) / 2;
    if (!((uu + vv) * (uu + vv) < MAX_EDGE_RESPONSE * determinant))
        return;
    float across = (uv * dv - vv * du) / determinant, along = (uv * du - uu * dv) / determinant,
          between = (finer - coarser) / (2 * (finer - 2 * centre + coarser));
    extremum found = {level,
                      octave,
                      (float)u + across,
                      (float)v + along,
                      SIFT_FIRST_SCALE * exp2f(((float)step + between) / STEPS),
                      fabsf(centre)};
    keypoint point = as_keypoint(space, &found, 0);
    const feature_filter *filter = &space->request->filter;
    if (fabsf(across) < 1 && fabsf(along) < 1 && space->count < MAX_EXTREMA &&
        (!filter->allows || filter->allows(filter->context, point.u, point.v)))
        space->extrema[space->count++] = found;
}

static void find_extrema(scale_space *space, int octave, int step)
{
    const nn_kernels *kernels = space->kernels;
    const grey_image *level = &space->levels[octave][step];
    int width = level->width, inner = width - 2 * BORDER, columns[GREY_MAX_SIDE];
    float rows[3][GREY_MAX_SIDE], least[GREY_MAX_SIDE], excess[GREY_MAX_SIDE];
    for (int u = 0; u < inner; u++)
        least[u] = MIN_BLOB_CONTRAST;
    for (int v = BORDER - 1; v <= level->height - BORDER; v++) {
        float *below = rows[v % 3], *middle = rows[(v + 2) % 3] + BORDER, *above = rows[(v + 1) % 3] + BORDER;
        kernels->binary(NN_SUBTRACT, level[1].values + v * width, 1, level[0].values + v * width, 1, below, width);
        kernels->unary(NN_ABSOLUTE, 0, 0, below, below, width);
        if (v <= BORDER)
            continue;
        below += BORDER;
        const float *around[] = {above - 1, above, above + 1, middle - 1, middle + 1,
                                 below - 1, below, below + 1, least};
        kernels->blend(around, NULL, COUNT_OF(around), excess, inner);
        kernels->binary(NN_SUBTRACT, middle, 1, excess, 1, excess, inner);
        for (int i = 0, count = kernels->find_above(excess, inner, 0, columns); i < count; i++)
            refine_extremum(space, octave, step, BORDER + columns[i], v - 1);
    }
}

static percept_status build_octave(percept_job *job, scale_space *space, int octave, const grey_image *finer)
{
    grey_image *levels = space->levels[octave];
    int stride = octave > 0 ? 2 : 1;
    for (int i = 0; i < LEVELS; i++)
        TRY(grey_create(job, finer->width / stride, finer->height / stride, &levels[i]));
    if (octave == 0)
        grey_blur(space->kernels, finer, sqrtf(SIFT_FIRST_SCALE * SIFT_FIRST_SCALE - 0.25F), &levels[0]);
    for (int v = 0; octave > 0 && v < levels->height; v++) {
        for (int u = 0; u < levels->width; u++)
            levels->values[v * levels->width + u] = finer->values[2 * (v * finer->width + u)];
    }
    float growth = sqrtf(exp2f(2.0F / STEPS) - 1);
    for (int i = 1; i < LEVELS; i++)
        grey_blur(space->kernels, &levels[i - 1], growth * SIFT_FIRST_SCALE * exp2f((float)(i - 1) / STEPS),
                  &levels[i]);
    return job_check(job);
}

static int higher_first(const void *left, const void *right)
{
    const extremum *a = left, *b = right;
    return (a->priority < b->priority) - (a->priority > b->priority);
}

/* Each keypoint yields to those of emptier parts, so that one poster or a projector's dots cannot take them all. */
static void prioritise(scale_space *space)
{
    int taken[2][BUCKET_ROWS][BUCKET_COLUMNS] = {0};
    qsort(space->extrema, space->count, sizeof *space->extrema, higher_first);
    for (extremum *at = space->extrema; at < space->extrema + space->count; at++) {
        keypoint point = as_keypoint(space, at, 0);
        at->priority /=
            (float)(3 + taken[at->octave > 0][(int)(point.v * BUCKET_ROWS)][(int)(point.u * BUCKET_COLUMNS)]++);
    }
    qsort(space->extrema, space->count, sizeof *space->extrema, higher_first);
}

static void describe_best(const scale_space *space, keypoint_set *found)
{
    int wanted = space->request->count;
    for (const extremum *at = space->extrema; at < space->extrema + space->count && found->count < wanted; at++) {
        float angles[SIFT_MAX_ANGLES];
        int count = sift_orient(at->level, at->u, at->v, at->scale, angles);
        for (int i = 0; i < count && found->count < wanted; i++) {
            sift_describe(at->level, at->u, at->v, at->scale, angles[i], found->descriptors[found->count]);
            found->points[found->count++] = as_keypoint(space, at, angles[i]);
        }
    }
}

percept_status sift_detect(percept_job *job, const nn_kernels *kernels, const grey_image *grey,
                           const sift_request *request, keypoint_set *found)
{
    scale_space space = {kernels, request, .extrema = job_alloc(job, MAX_EXTREMA, sizeof(extremum))};
    *found = (keypoint_set){job_alloc(job, request->count, sizeof(keypoint)),
                            job_alloc(job, request->count, SIFT_BYTES), 0, extent_of(grey->width, grey->height)};
    if (!space.extrema || !found->points || !found->descriptors)
        return job_failure(job);
    int octaves = 0;
    for (; octaves < MAX_OCTAVES && MIN(grey->width, grey->height) >> octaves >= MIN_SIDE; octaves++)
        TRY(build_octave(job, &space, octaves, octaves > 0 ? &space.levels[octaves - 1][STEPS] : grey));
    for (int i = octaves * STEPS - 1; i >= 0; i--) /* coarsest first, in case they do not all fit */
        find_extrema(&space, i / STEPS, 1 + i % STEPS);
    prioritise(&space);
    describe_best(&space, found);
    for (int i = 0; i < octaves * LEVELS; i++)
        job_release(job, space.levels[i / LEVELS][i % LEVELS].values);
    job_release(job, space.extrema);
    return PERCEPT_OK;
}

percept_status sift_extract(percept_job *job, const nn_kernels *kernels, const percept_image *image,
                            const sift_request *request, keypoint_set *found)
{
    grey_image grey;
    TRY(grey_fit(job, image, working_side(image, request->side), &grey));
    TRY(sift_detect(job, kernels, &grey, request, found));
    found->extent = extent_of(image->width, image->height);
    job_release(job, grey.values);
    return PERCEPT_OK;
}
