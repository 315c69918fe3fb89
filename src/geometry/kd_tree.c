#include "geometry/kd_tree.h"

#include "core/common.h"
#include "core/error.h"
#include "core/quad.h"

enum { LEAF_QUADS = 4, LEAF_SIZE = 4 * LEAF_QUADS, MAX_DEPTH = 31 };
static const float MIN_NORMAL_COSINE = 0.5F, FAR_AWAY = 1e15F;

struct kd_box {
    quad low, high;
};

struct kd_leaf {
    quad position[3][LEAF_QUADS], normal[3][LEAF_QUADS];
};

/* The nodes of one level share the surfels evenly. */
static int first_of(const kd_tree *tree, int level, int64_t index)
{
    return (int)(index * tree->cloud.count >> level);
}

static double coordinate(const surfel *item, int axis)
{
    return axis == 0 ? item->point.x : axis == 1 ? item->point.y : item->point.z;
}

/* Hoare's quickselect: partitions the surfels about the one that ranks `middle` along the axis. */
static void quickselect(surfel *surfels, int count, int middle, int axis)
{
    for (int low = 0, high = count - 1; low < high;) {
        double pivot = coordinate(&surfels[middle], axis);
        int i = low, j = high;
        while (i <= j) {
            while (coordinate(&surfels[i], axis) < pivot)
                i++;
            while (coordinate(&surfels[j], axis) > pivot)
                j--;
            if (i <= j) {
                surfel swapped = surfels[i];
                surfels[i++] = surfels[j];
                surfels[j--] = swapped;
            }
        }
        low = j < middle ? i : low;
        high = middle < i ? j : high;
    }
}

static void split(surfel *surfels, int count, int middle)
{
    vec3 sum = {0}, squares = {0};
    for (int i = 0; i < count; i++) {
        vec3 p = vec3_subtract(surfels[i].point, surfels[0].point);
        sum = vec3_step(sum, 1, p);
        squares = vec3_step(squares, 1, (vec3){p.x * p.x, p.y * p.y, p.z * p.z});
    }
    vec3 spread = vec3_step(squares, -1.0 / count, (vec3){sum.x * sum.x, sum.y * sum.y, sum.z * sum.z});
    int widest = spread.x >= MAX(spread.y, spread.z) ? 0 : spread.y >= spread.z ? 1 : 2;
    quickselect(surfels, count, middle, widest);
}

static quad as_quad(vec3 value)
{
    return (quad){(float)value.x, (float)value.y, (float)value.z, 0};
}

static void fill_leaf(kd_tree *tree, int index)
{
    struct kd_leaf *leaf = &tree->leaves[index];
    struct kd_box *box = &tree->boxes[(1 << tree->depth) + index];
    int first = first_of(tree, tree->depth, index), count = first_of(tree, tree->depth, index + 1) - first;
    for (int i = 0; i < LEAF_SIZE; i++) {
        const surfel *item = &tree->cloud.surfels[first + MIN(i, count - 1)];
        quad point = as_quad(vec3_subtract(item->point, tree->centre)), normal = as_quad(item->normal);
        *box = (struct kd_box){i ? quad_min(box->low, point) : point, i ? quad_max(box->high, point) : point};
        for (int axis = 0; axis < 3; axis++) {
            leaf->position[axis][i / 4][i % 4] = i < count ? point[axis] : FAR_AWAY;
            leaf->normal[axis][i / 4][i % 4] = normal[axis];
        }
    }
}

percept_status kd_tree_build(memory_arena *arena, const point_cloud *cloud, kd_tree *tree, percept_error *error)
{
    *tree = (kd_tree){{arena_copy(arena, cloud->surfels, cloud->count * sizeof(surfel), error), cloud->count},
                      .centre = cloud->surfels[0].point};
    while (divide_up(cloud->count, (int64_t)1 << tree->depth) > LEAF_SIZE)
        tree->depth++;
    int leaves = 1 << tree->depth;
    tree->boxes = arena_alloc(arena, 2 * (size_t)leaves, sizeof *tree->boxes, error);
    tree->leaves = arena_alloc(arena, leaves, sizeof *tree->leaves, error);
    if (!tree->cloud.surfels || !tree->boxes || !tree->leaves)
        return failure(error);
    for (int level = 0; level < tree->depth; level++) {
        for (int index = 0; index < 1 << level; index++) {
            int first = first_of(tree, level, index);
            split(tree->cloud.surfels + first, first_of(tree, level, index + 1) - first,
                  first_of(tree, level + 1, 2 * index + 1) - first);
        }
    }
    for (int index = 0; index < leaves; index++)
        fill_leaf(tree, index);
    for (size_t node = leaves - 1; node >= 1; node--) {
        const struct kd_box *children = &tree->boxes[2 * node];
        tree->boxes[node] =
            (struct kd_box){quad_min(children[0].low, children[1].low), quad_max(children[0].high, children[1].high)};
    }
    return PERCEPT_OK;
}

/* The tree's order keeps neighbours together, so even steps through it cover the surface evenly. */
percept_status kd_tree_sample(memory_arena *arena, const kd_tree *tree, int most, point_cloud *sample,
                              percept_error *error)
{
    int count = MIN(tree->cloud.count, most);
    *sample = (point_cloud){arena_alloc(arena, count, sizeof(surfel), error), count};
    if (!sample->surfels)
        return failure(error);
    for (int i = 0; i < count; i++)
        sample->surfels[i] = tree->cloud.surfels[(int64_t)i * tree->cloud.count / count];
    return PERCEPT_OK;
}

typedef struct {
    quad point, facing;
    float min_cosine, best; /* the squared distance to beat */
    int found;
} kd_search;

static inline float box_distance(const struct kd_box *box, quad point)
{
    quad gap = quad_max(quad_max(box->low - point, point - box->high), (quad){0});
    gap *= gap;
    return gap[0] + gap[1] + gap[2];
}

static inline void search_leaf(const kd_tree *tree, int index, kd_search *search)
{
    const struct kd_leaf *leaf = &tree->leaves[index];
    quad best = search->best - (quad){0};
    quad_bits indices = {0};
    for (int q = 0; q < LEAF_QUADS; q++) {
        quad distance = {0}, cosine = {0};
        for (int axis = 0; axis < 3; axis++) {
            quad gap = leaf->position[axis][q] - search->point[axis];
            distance += gap * gap;
            cosine += leaf->normal[axis][q] * search->facing[axis];
        }
        quad_bits better = (distance < best) & (cosine >= search->min_cosine);
        best = (quad)((better & (quad_bits)distance) | (~better & (quad_bits)best));
        indices = (better & ((quad_bits){0, 1, 2, 3} + 4 * q)) | (~better & indices);
    }
    int first = first_of(tree, tree->depth, index);
    for (int lane = 0; lane < 4; lane++) {
        search->found = best[lane] < search->best ? first + indices[lane] : search->found;
        search->best = MIN(best[lane], search->best);
    }
}

static inline void search_subtree(const kd_tree *tree, unsigned top, kd_search *search)
{
    struct {
        unsigned node;
        float distance;
    } stack[MAX_DEPTH + 1];
    unsigned first_leaf = 1U << tree->depth;
    stack[0].node = top;
    stack[0].distance = box_distance(&tree->boxes[top], search->point);
    for (int count = 1; count > 0;) {
        unsigned node = stack[--count].node;
        float distance = stack[count].distance;
        while (distance < search->best && node < first_leaf) {
            float left = box_distance(&tree->boxes[2 * node], search->point);
            float right = box_distance(&tree->boxes[2 * node + 1], search->point);
            node = 2 * node + (right < left);
            distance = MIN(left, right);
            stack[count].node = node ^ 1;
            stack[count].distance = MAX(left, right);
            count += MAX(left, right) < search->best;
        }
        if (distance < search->best)
            search_leaf(tree, (int)(node - first_leaf), search);
    }
}

int kd_tree_nearest(const kd_tree *tree, vec3 point, const vec3 *facing, double max_distance, int hint)
{
    kd_search search = {as_quad(vec3_subtract(point, tree->centre)), facing ? as_quad(*facing) : (quad){0},
                        facing ? MIN_NORMAL_COSINE : 0, (float)MIN(max_distance * max_distance, FAR_AWAY), -1};
    if (hint < 0) {
        search_subtree(tree, 1, &search);
        return search.found;
    }
    /* The hint's own leaf usually holds the answer, and then one box test rules out each sibling on the way up. */
    unsigned leaf = (unsigned)(((((int64_t)hint + 1) << tree->depth) - 1) / tree->cloud.count);
    search_leaf(tree, (int)leaf, &search);
    for (unsigned node = (1U << tree->depth) + leaf; node > 1; node /= 2) {
        if (box_distance(&tree->boxes[node ^ 1], search.point) < search.best)
            search_subtree(tree, node ^ 1, &search);
    }
    return search.found;
}
