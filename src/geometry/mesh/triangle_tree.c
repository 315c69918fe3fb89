/* The triangles are sorted along a Morton curve, and each node holds a run of them. */
#include "geometry/mesh/triangle_tree.h"

#include "core/job.h"
#include "core/quad.h"
#include "geometry/convex.h"

#include <stdlib.h>
#include <string.h>

enum { LEAF_SIZE = 4, MORTON_BITS = 10, MAX_DEPTH = 32 };

struct triangle_box {
    quad low, high;
};

static uint64_t morton_code(const percept_mesh *mesh, uint32_t triangle, double radius)
{
    uint64_t code = 0;
    for (int axis = 0; axis < 3; axis++) {
        double centre = 0;
        for (int k = 0; k < 3; k++)
            centre += mesh->vertices[mesh->triangles[triangle][k]][axis] / 3;
        uint64_t cell = (uint64_t)(CLAMP(0.5 + 0.5 * centre / radius, 0, 1) * ((1 << MORTON_BITS) - 1));
        for (int bit = 0; bit < MORTON_BITS; bit++)
            code |= (cell >> bit & 1) << (3 * bit + axis);
    }
    return code;
}

static int compare_keys(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void fill_boxes(triangle_tree *tree)
{
    const percept_mesh *mesh = &tree->mesh;
    struct triangle_box *leaves = tree->boxes + tree->leaf_count;
    for (uint32_t i = 0; i < tree->leaf_count; i++)
        leaves[i] = (struct triangle_box){(quad){0} + INFINITY, (quad){0} - INFINITY};
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++) {
        const float *vertex = mesh->vertices[mesh->triangles[i / 3][i % 3]];
        struct triangle_box *box = &leaves[i / 3 / LEAF_SIZE];
        quad point = {vertex[0], vertex[1], vertex[2]};
        *box = (struct triangle_box){quad_min(box->low, point), quad_max(box->high, point)};
    }
    for (size_t node = tree->leaf_count - 1; node >= 1; node--) {
        const struct triangle_box *pair = &tree->boxes[2 * node];
        tree->boxes[node] =
            (struct triangle_box){quad_min(pair[0].low, pair[1].low), quad_max(pair[0].high, pair[1].high)};
    }
}

percept_status triangle_tree_build(percept_job *job, const percept_mesh *mesh, double radius, triangle_tree *tree)
{
    *tree = (triangle_tree){*mesh, .leaf_count = 1};
    while (tree->leaf_count * LEAF_SIZE < mesh->triangle_count)
        tree->leaf_count *= 2;
    uint64_t *keys = job_alloc(job, mesh->triangle_count, sizeof *keys);
    uint32_t(*sorted)[3] = job_alloc(job, mesh->triangle_count, sizeof *sorted);
    tree->boxes = job_alloc(job, 2 * (size_t)tree->leaf_count, sizeof *tree->boxes);
    if (!keys || !sorted || !tree->boxes)
        return job_failure(job);
    for (uint32_t i = 0; i < mesh->triangle_count; i++)
        keys[i] = morton_code(mesh, i, radius) << 32 | i;
    qsort(keys, mesh->triangle_count, sizeof *keys, compare_keys);
    for (uint32_t i = 0; i < mesh->triangle_count; i++)
        memcpy(sorted[i], mesh->triangles[(uint32_t)keys[i]], sizeof *sorted);
    job_release(job, keys);
    tree->mesh.triangles = sorted;
    fill_boxes(tree);
    return PERCEPT_OK;
}

/* Squared, like the next. The nearest point is on an edge that the point lies outside of, or else in the plane. */
static double triangle_distance(const percept_mesh *mesh, uint32_t triangle, vec3 point)
{
    vec3 normal = mesh_normal(mesh, triangle);
    double least = INFINITY;
    for (int k = 0; k < 3; k++) {
        vec3 start = mesh_vertex(mesh, mesh->triangles[triangle][k]), offset = vec3_subtract(point, start);
        vec3 edge = vec3_subtract(mesh_vertex(mesh, mesh->triangles[triangle][(k + 1) % 3]), start);
        if (vec3_dot(vec3_cross(edge, offset), normal) > 0)
            continue;
        double along = vec3_dot(offset, edge) / vec3_dot(edge, edge);
        vec3 gap = vec3_step(offset, -CLAMP(along, 0, 1), edge);
        least = MIN(vec3_dot(gap, gap), least);
    }
    if (least < INFINITY)
        return least;
    double height = vec3_dot(vec3_subtract(point, mesh_vertex(mesh, mesh->triangles[triangle][0])), normal);
    return height * height / vec3_dot(normal, normal);
}

static float box_distance(const struct triangle_box *box, quad point)
{
    quad gap = quad_max(quad_max(box->low - point, point - box->high), (quad){0});
    return gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
}

/* Squared. Clamps the nearest points of the two lines in turn (Ericson, Real-Time Collision Detection). */
static double segments_distance(vec3 start, vec3 along, vec3 corner, vec3 edge)
{
    vec3 offset = vec3_subtract(start, corner);
    double aa = vec3_dot(along, along), ae = vec3_dot(along, edge), ee = vec3_dot(edge, edge),
           ao = vec3_dot(along, offset), eo = vec3_dot(edge, offset), skew = aa * ee - ae * ae;
    double s = skew > 0 ? CLAMP((ae * eo - ao * ee) / skew, 0, 1) : 0;
    double t = ee > 0 ? CLAMP((ae * s + eo) / ee, 0, 1) : 0;
    s = aa > 0 ? CLAMP((ae * t - ao) / aa, 0, 1) : 0;
    vec3 gap = vec3_step(vec3_step(offset, s, along), -t, edge);
    return vec3_dot(gap, gap);
}

/* Squared. Unless the segment crosses the triangle, it is nearest at one of its own ends or to an edge. */
static double triangle_segment_distance(const percept_mesh *mesh, uint32_t triangle, vec3 start, vec3 end)
{
    vec3 along = vec3_subtract(end, start), normal = mesh_normal(mesh, triangle), corner = {0};
    double least = INFINITY;
    int sides = 0;
    for (int k = 0; k < 3; k++) {
        corner = mesh_vertex(mesh, mesh->triangles[triangle][k]);
        vec3 edge = vec3_subtract(mesh_vertex(mesh, mesh->triangles[triangle][(k + 1) % 3]), corner);
        double side = vec3_dot(vec3_cross(edge, vec3_subtract(start, corner)), along);
        double distance = segments_distance(start, along, corner, edge);
        sides += (side > 0) - (side < 0);
        least = MIN(distance, least);
    }
    if (abs(sides) == 3 &&
        vec3_dot(vec3_subtract(start, corner), normal) * vec3_dot(vec3_subtract(end, corner), normal) < 0)
        return 0;
    return fmin(least, fmin(triangle_distance(mesh, triangle, start), triangle_distance(mesh, triangle, end)));
}

/* A point, or with an `end` a segment. */
typedef struct {
    vec3 start;
    const vec3 *end;
} probe;

/* Squared, and good enough to tell whether it is under `limit`. */
INLINE double probe_box_distance(probe asked, const struct triangle_box *box, double limit)
{
    if (!asked.end)
        return box_distance(box, (quad){(float)asked.start.x, (float)asked.start.y, (float)asked.start.z});
    if (box->low[0] > box->high[0])
        return INFINITY;
    quad middle = (box->low + box->high) / 2, half = box->high - middle;
    vec3 centre = {middle[0], middle[1], middle[2]};
    double distance =
        convex_segment_distance((vec3){half[0], half[1], half[2]}, false, vec3_subtract(asked.start, centre),
                                vec3_subtract(*asked.end, centre), sqrt(limit))
            .distance;
    return distance > 0 ? distance * distance : 0;
}

INLINE double probe_triangle_distance(probe asked, const percept_mesh *mesh, uint32_t triangle)
{
    return asked.end ? triangle_segment_distance(mesh, triangle, asked.start, *asked.end)
                     : triangle_distance(mesh, triangle, asked.start);
}

INLINE double search(const triangle_tree *tree, probe asked, double enough, double limit, uint32_t *triangle)
{
    double least = fmin(probe_triangle_distance(asked, &tree->mesh, *triangle), limit * limit);
    uint32_t waiting[MAX_DEPTH + 1] = {1};
    double bounds[MAX_DEPTH + 1] = {0};
    for (int count = 1; count > 0 && least > enough * enough;) {
        size_t node = waiting[--count];
        if (bounds[count] >= least)
            continue;
        if (node < tree->leaf_count) {
            const double pair[] = {probe_box_distance(asked, &tree->boxes[2 * node], least),
                                   probe_box_distance(asked, &tree->boxes[2 * node + 1], least)};
            for (int i = 0; i < 2; i++, count++) {
                int side = i ^ !(pair[1] < pair[0]);
                waiting[count] = 2 * node + side;
                bounds[count] = pair[side];
            }
            continue;
        }
        uint32_t first = (node - tree->leaf_count) * LEAF_SIZE;
        for (uint32_t i = first; i < MIN(first + LEAF_SIZE, tree->mesh.triangle_count); i++) {
            double distance = probe_triangle_distance(asked, &tree->mesh, i);
            *triangle = distance < least ? i : *triangle;
            least = MIN(distance, least);
        }
    }
    return least < limit * limit ? sqrt(least) : limit;
}

double triangle_tree_distance(const triangle_tree *tree, vec3 point, double enough, double limit, uint32_t *triangle)
{
    return search(tree, (probe){point, NULL}, enough, limit, triangle);
}

double triangle_tree_segment_distance(const triangle_tree *tree, vec3 start, vec3 end, double enough, double limit,
                                      uint32_t *triangle)
{
    return search(tree, (probe){start, &end}, enough, limit, triangle);
}
