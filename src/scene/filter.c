#include "scene/filter.h"

#include "core/pool.h"
#include "core/vectorised.h"
#include "scene/tuning.h"

#include <string.h>

enum { SAMPLED_LINES = 24, MIN_BORDERS = 6 };

/* A row or a column of a picture. */
typedef struct {
    float *z;
    ptrdiff_t stride;
    int length;
} line;

static line line_of(const depth_view *view, int axis, int index)
{
    return axis ? (line){view->z + index, view->width, view->height}
                : (line){view->z + (size_t)index * view->width, 1, view->width};
}

/* The odd offsets keep the lines from all falling on one phase of a grid of holes. */
static line sampled_line(const depth_view *view, int axis, int index)
{
    int count = axis ? view->width : view->height;
    return line_of(view, axis, (index * count / SAMPLED_LINES + index % 7) % count);
}

/* Counts the short gaps of a line by their length, and fills those of up to `fill` pixels. */
static void visit_gaps(line along, double focal, int fill, int counts[MAX_GAP + 1])
{
    for (int i = 0, last = -MAX_GAP - 2; i < along.length; i++) {
        float z = along.z[i * along.stride];
        if (z == 0)
            continue;
        int gap = i - last - 1;
        float before = gap <= MAX_GAP ? along.z[last * along.stride] : 0;
        if (gap > 0 && before > 0 && fabsf(z - before) * focal < MAX_SURFACE_SLOPE * (gap + 1) * z) {
            counts[gap]++;
            for (int k = 1; gap <= fill && k <= gap; k++)
                along.z[(last + k) * along.stride] = before + (z - before) * (float)k / (float)(gap + 1);
        }
        last = i;
    }
}

void filter_close_gaps(depth_view *view)
{
    int counts[MAX_GAP + 1] = {0}, gaps = 0, missing = 0, widest = 0;
    for (int i = 0; i < 2 * SAMPLED_LINES; i++)
        visit_gaps(sampled_line(view, i % 2, i / 2), view->camera.fx, 0, counts);
    for (int length = 1; length <= MAX_GAP; length++) {
        gaps += counts[length];
        missing += length * counts[length];
    }
    if (missing < SPARSE_SHARE * SAMPLED_LINES * (view->width + view->height))
        return;
    for (int covered = 0; covered < 0.95 * gaps;)
        covered += counts[++widest];
    for (int axis = 0; axis < 2; axis++) {
        for (int i = 0; i < (axis ? view->width : view->height); i++)
            visit_gaps(line_of(view, axis, i), view->camera.fx, widest, counts);
    }
}

/* The least step between neighbours that is a jump, as a polynomial in z. */
typedef struct {
    float constant, linear, square;
} jump_limit;

INLINE float jump_at(jump_limit limit, float z)
{
    return limit.constant + z * (limit.linear + z * limit.square);
}

/* A blend with a hole's zero lies far in front of its neighbour. */
static bool has_blended_holes(const depth_view *view, jump_limit limit)
{
    int borders = 0, blends = 0;
    for (int i = 0; i < 2 * SAMPLED_LINES; i++) {
        line along = sampled_line(view, i % 2, i / 2);
        for (int k = 1; k + 1 < along.length; k++) {
            const float *z = along.z + k * along.stride;
            if (*z == 0 || (z[-along.stride] == 0) == (z[along.stride] == 0))
                continue;
            float inner = z[-along.stride] + z[along.stride];
            borders++;
            blends += *z < inner - 2 * jump_at(limit, inner);
        }
    }
    return borders >= MIN_BORDERS && blends > BLENDED_SHARE * borders;
}

INLINE float depth_at(const percept_depth *depth, int u, int v)
{
    return u >= 0 && v >= 0 && u < depth->width && v < depth->height ? depth->metres[(size_t)v * depth->width + u] : 0;
}

/* Whether a neighbour along one axis is on the same surface, which a steep one shows by keeping its slope. */
static bool is_continued(const percept_depth *depth, int u, int v, int du, float jump, bool trusts_slopes)
{
    float z = depth_at(depth, u, v);
    for (int way = -1, dv = 1 - du; way <= 1; way += 2) {
        float next = depth_at(depth, u + way * du, v + way * dv),
              beyond = depth_at(depth, u + 2 * way * du, v + 2 * way * dv);
        if (next > 0 &&
            (fabsf(z - next) < jump || (trusts_slopes && beyond > 0 && fabsf(z - 2 * next + beyond) < jump)))
            return true;
    }
    return false;
}

static bool touches_hole(const percept_depth *depth, int u, int v)
{
    for (int i = 0; i < 9; i++) {
        if (depth_at(depth, u + i % 3 - 1, v + i / 3 - 1) == 0)
            return true;
    }
    return false;
}

/* Most pixels are close to those on their right and below, which this tells many at a time. */
VECTORISED static void mark_suspects(const float *row, const float *below, int width, jump_limit limit,
                                     uint8_t *restrict suspect)
{
    for (int u = 0; u + 1 < width; u++) {
        float step = MAX(fabsf(row[u] - row[u + 1]), fabsf(row[u] - below[u]));
        suspect[u] = (row[u] > 0) & (step >= jump_at(limit, row[u]));
    }
    suspect[width - 1] = row[width - 1] > 0;
}

typedef struct {
    percept_depth depth;
    jump_limit limit;
    bool is_blended;
    uint8_t *is_flying;
} flying_search;

static void find_flying(void *context, pool_part part)
{
    const flying_search *search = context;
    const percept_depth *depth = &search->depth;
    const bool is_blended = search->is_blended;
    const int width = depth->width;
    for (int v = (int)part_begin(part, depth->height); v < part_end(part, depth->height); v++) {
        uint8_t *marks = search->is_flying + (size_t)v * width;
        const float *row = depth->metres + (size_t)v * width;
        mark_suspects(row, v + 1 < depth->height ? row + width : row, width, search->limit, marks);
        if (is_blended)
            memset(marks, true, width);
        for (uint8_t *at = marks; (at = memchr(at, true, marks + width - at)); at++) {
            int u = (int)(at - marks);
            float jump = jump_at(search->limit, row[u]);
            *at = !is_continued(depth, u, v, 1, jump, !is_blended) ||
                  !is_continued(depth, u, v, 0, jump, !is_blended) || (is_blended && touches_hole(depth, u, v));
        }
    }
}

percept_status filter_flying_pixels(percept_job *job, const sensor_noise *noise, depth_view *view)
{
    const double deviations = JUMP_DEVIATIONS * noise->white;
    const jump_limit limit = {(float)(deviations * (1 - noise->growth)), (float)(MAX_SURFACE_SLOPE / view->camera.fx),
                              (float)(deviations * noise->growth / (noise->range * noise->range))};
    flying_search search = {{view->width, view->height, .metres = view->z},
                            limit,
                            has_blended_holes(view, limit),
                            job_alloc(job, view->width, view->height)};
    if (!search.is_flying)
        return job_failure(job);
    pool_run(job->resources.pool, view->height / POOL_MIN_ROWS, find_flying, &search);
    const uint8_t *end = search.is_flying + (size_t)view->width * view->height;
    for (const uint8_t *at = search.is_flying; (at = memchr(at, true, end - at)); at++) {
        float *z = &view->z[at - search.is_flying];
        *z = search.is_blended ? 0 : -*z;
    }
    job_release(job, search.is_flying);
    return PERCEPT_OK;
}
