/* A hole is judged whole, by its area and its length, since a rod is thin but long. The same pixels could hide more the
 * farther away it is, so a hole is free only as far as the range at which it outgrows a speckle. */
#include "scene/speckles.h"

#include "scene/sweep_tuning.h"

static const float UNVISITED = -1, VISITING = -2;

typedef struct {
    int u, v;
} pixel;

static bool is_missing(const percept_depth *depth, int u, int v)
{
    return u >= 0 && v >= 0 && u < depth->width && v < depth->height &&
           depth->metres[(size_t)v * depth->width + u] == 0;
}

/* Whether a hole is part of a block of 2x2, unlike the lines that alignment leaves. */
static bool is_thick(const percept_depth *depth, int u, int v)
{
    for (int i = 0; i < 4; i++) {
        int other_u = u + (i & 1 ? 1 : -1), other_v = v + (i & 2 ? 1 : -1);
        if (is_missing(depth, other_u, v) && is_missing(depth, u, other_v) && is_missing(depth, other_u, other_v))
            return true;
    }
    return false;
}

static double range_of_speckle(const percept_camera *camera, const pixel *members, int count)
{
    pixel low = members[0], high = low;
    for (int i = 1; i < count; i++) {
        low = (pixel){MIN(low.u, members[i].u), MIN(low.v, members[i].v)};
        high = (pixel){MAX(high.u, members[i].u), MAX(high.v, members[i].v)};
    }
    double length = MAX(high.u - low.u, high.v - low.v) + 1;
    return count <= MIN_SPECKLE_PIXELS || length <= MIN_SPECKLE_SIDE
               ? INFINITY
               : MIN(camera->fx, camera->fy) * MIN(SPECKLE_WIDTH / sqrt(count), SPECKLE_LENGTH / length);
}

/* Gives up at a pixel that is already known to be in a large hole. */
static void fill_hole(const depth_view *points, pixel seed, float *free_to)
{
    pixel members[MAX_SPECKLE_PIXELS + 8] = {seed};
    int count = 1;
    float nearest = INFINITY;
    free_to[(size_t)seed.v * points->width + seed.u] = VISITING;
    for (int next = 0; next < count && nearest > 0; next++) {
        for (int v = MAX(members[next].v - 1, 0); v <= MIN(members[next].v + 1, points->height - 1); v++) {
            for (int u = MAX(members[next].u - 1, 0); u <= MIN(members[next].u + 1, points->width - 1); u++) {
                float *neighbour = &free_to[(size_t)v * points->width + u];
                if (*neighbour == UNVISITED) {
                    *neighbour = VISITING;
                    members[count++] = (pixel){u, v};
                }
                nearest = *neighbour >= 0 ? MIN(nearest, *neighbour) : nearest;
            }
        }
        nearest = count > MAX_SPECKLE_PIXELS ? 0 : nearest;
    }
    float reach = isinf(nearest) ? 0 : (float)fmin(nearest, range_of_speckle(&points->camera, members, count));
    for (int i = 0; i < count; i++)
        free_to[(size_t)members[i].v * points->width + members[i].u] = reach;
}

void speckles_fill(const percept_depth *measured, depth_view *points, float *free_to)
{
    const int width = points->width;
    const size_t pixels = (size_t)width * points->height;
    int any_closed = 0;
    for (size_t at = 0; at < pixels; at++) {
        free_to[at] = points->z[at] > 0 ? points->z[at] : UNVISITED;
        any_closed |= (measured->metres[at] == 0) & (points->z[at] > 0);
    }
    for (size_t at = 0; any_closed && at < pixels; at++) {
        if (measured->metres[at] == 0 && is_thick(measured, (int)(at % width), (int)(at / width))) {
            points->z[at] = 0;
            free_to[at] = UNVISITED;
        }
    }
    for (int v = 0; v < points->height; v++) {
        float *row = free_to + (size_t)v * width;
        for (int u = 0; u < width; u++) {
            if (row[u] >= 0)
                continue;
            if ((u > 0 && row[u - 1] == 0) || (v > 0 && row[u - width] == 0))
                row[u] = 0;
            else
                fill_hole(points, (pixel){u, v}, free_to);
        }
    }
}
