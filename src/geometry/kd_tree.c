#include "geometry/kd_tree.h"

#include "core/error.h"

enum { LEAF_SIZE = 16, BRANCHES = 8, SPREAD_SAMPLES = 24 };
static const float MIN_NORMAL_COSINE = 0.5F, FAR_AWAY = 1e15F;
static const float FACING_MARGIN = 0.05F; /* by which a followed point's normal may turn between searches */

struct kd_node {
    float low[3][BRANCHES], high[3][BRANCHES];
};

struct kd_leaf {
    float position[3][LEAF_SIZE], normal[3][LEAF_SIZE];
};

/* Integers that are in the order of the floats. */
INLINE int32_t order_of(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (bits >> 31 & INT32_MAX);
}

/* Quickselect with Lomuto's partition, which needs no branches. The keys are distinct. */
static void select_lowest(int64_t *keys, int count, int wanted)
{
    for (uint64_t seed = count; wanted > 0 && wanted < count;) {
        uint64_t bits = random_next(&seed);
        int64_t a = keys[(bits >> 32) * count >> 32], b = keys[(uint32_t)bits * (uint64_t)count >> 32],
                c = keys[wanted];
        int64_t pivot = MAX(MIN(a, b), MIN(MAX(a, b), c));
        int below = 0;
        for (int i = 0; i < count; i++) {
            int64_t key = keys[i];
            keys[i] = keys[below];
            keys[below] = key;
            below += key <= pivot;
        }
        if (below > wanted) {
            count = below;
        } else {
            keys += below;
            count -= below;
            wanted -= below;
        }
    }
}

/* A key has a surfel's index in its low half, and in its high half where that lies along the axis to be split. */
static void split(float (*points)[3], int64_t *keys, int count, int middle)
{
    float sums[3] = {0}, squares[3] = {0}, spreads[3], samples = 0;
    for (int i = 0; i < count; i += count / SPREAD_SAMPLES + 1) {
        samples++;
        for (int axis = 0; axis < 3; axis++) {
            float offset = points[(uint32_t)keys[i]][axis] - points[(uint32_t)keys[0]][axis];
            sums[axis] += offset;
            squares[axis] += offset * offset;
        }
    }
    for (int axis = 0; axis < 3; axis++)
        spreads[axis] = squares[axis] - sums[axis] * sums[axis] / samples;
    int widest = spreads[0] >= MAX(spreads[1], spreads[2]) ? 0 : spreads[1] >= spreads[2] ? 1 : 2;
    for (int i = 0; i < count; i++)
        keys[i] = order_of(points[(uint32_t)keys[i]][widest]) * ((int64_t)1 << 32) + (uint32_t)keys[i];
    select_lowest(keys, count, middle);
}

static percept_status copy_in_order(memory_arena *arena, const point_cloud *cloud, kd_tree *tree, percept_error *error)
{
    float(*points)[3] = arena_alloc(arena, cloud->count, sizeof *points, error);
    int64_t *keys = arena_alloc(arena, cloud->count, sizeof *keys, error), run = LEAF_SIZE;
    if (!points || !keys)
        return failure(error);
    for (int i = 0; i < cloud->count; i++) {
        vec3f_store(vec3_narrow(vec3_subtract(cloud->surfels[i].point, tree->centre)), points[i], points[i] + 1,
                    points[i] + 2);
        keys[i] = i;
    }
    while (2 * run < cloud->count)
        run *= 2;
    for (; run >= LEAF_SIZE; run /= 2) {
        for (int64_t first = 0; first + run < cloud->count; first += 2 * run)
            split(points, keys + first, (int)MIN(2 * run, cloud->count - first), (int)run);
    }
    for (int i = 0; i < cloud->count; i++)
        tree->cloud.surfels[i] = cloud->surfels[(uint32_t)keys[i]];
    arena_release(arena, keys);
    arena_release(arena, points);
    return PERCEPT_OK;
}

/* The last leaf is filled up with copies of the last surfel, which lose every tie to it. */
static void fill_leaf(kd_tree *tree, int index)
{
    for (int i = 0; i < LEAF_SIZE; i++) {
        const surfel *item = &tree->cloud.surfels[MIN(index * LEAF_SIZE + i, tree->cloud.count - 1)];
        VEC3F_STORE(tree->leaves[index].position, i, vec3_narrow(vec3_subtract(item->point, tree->centre)));
        VEC3F_STORE(tree->leaves[index].normal, i, vec3_narrow(item->normal));
    }
}

/* A child that does not exist gets an empty box, which is far from everywhere. */
static void bound_child(kd_tree *tree, int level, int child, bool exists)
{
    struct kd_node *parent = &tree->levels[level][child / BRANCHES];
    for (int axis = 0; axis < 3; axis++) {
        float low = INFINITY, high = -INFINITY;
        for (int i = 0; exists && i < (level > 0 ? BRANCHES : LEAF_SIZE); i++) {
            low = MIN(low,
                      level > 0 ? tree->levels[level - 1][child].low[axis][i] : tree->leaves[child].position[axis][i]);
            high = MAX(high, level > 0 ? tree->levels[level - 1][child].high[axis][i]
                                       : tree->leaves[child].position[axis][i]);
        }
        parent->low[axis][child % BRANCHES] = low;
        parent->high[axis][child % BRANCHES] = high;
    }
}

percept_status kd_tree_build(memory_arena *arena, const point_cloud *cloud, kd_tree *tree, percept_error *error)
{
    int children = (int)divide_up(cloud->count, LEAF_SIZE);
    *tree = (kd_tree){{arena_alloc(arena, cloud->count, sizeof(surfel), error), cloud->count},
                      cloud->surfels[0].point,
                      .leaves = arena_alloc(arena, children, sizeof *tree->leaves, error)};
    TRY(tree->cloud.surfels && tree->leaves ? copy_in_order(arena, cloud, tree, error) : failure(error));
    for (int index = 0; index < children; index++)
        fill_leaf(tree, index);
    do {
        int level = tree->level_count++, nodes = (int)divide_up(children, BRANCHES);
        if (!(tree->levels[level] = arena_alloc(arena, nodes, sizeof(struct kd_node), error)))
            return failure(error);
        for (int child = 0; child < nodes * BRANCHES; child++)
            bound_child(tree, level, child, child < children);
        children = nodes;
    } while (children > 1);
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

/* Squared distances are compared as integers, whose lowest bits can then say which surfel or child has one. */
typedef struct {
    vec3f point, facing;
    float min_cosine;
    bool seeks_second;
    int32_t best, bound; /* what a surfel must beat to matter: the best, or the second best */
    int found;
} kd_search;

INLINE int32_t labelled(float squared_distance, int label)
{
    int32_t bits;
    memcpy(&bits, &squared_distance, sizeof bits);
    return (bits & INT32_MAX & -LEAF_SIZE) | label; /* with no sign, NaN is farther than anything */
}

INLINE void search_leaf(const kd_tree *tree, int index, kd_search *search)
{
    const struct kd_leaf *leaf = &tree->leaves[index];
    int32_t distances[LEAF_SIZE], best = INT32_MAX;
    LOOP_AS_VECTORS
    for (int i = 0; i < LEAF_SIZE; i++) {
        vec3f gap = vec3f_subtract(VEC3F_AT(leaf->position, i), search->point);
        int faces_away = vec3f_dot(VEC3F_AT(leaf->normal, i), search->facing) < search->min_cosine;
        distances[i] = labelled(vec3f_dot(gap, gap), i) | (INT32_MAX & -faces_away);
        best = MIN(best, distances[i]);
    }
    int32_t second = MAX(best, search->best);
    if (search->seeks_second) {
        LOOP_AS_VECTORS
        for (int i = 0; i < LEAF_SIZE; i++)
            second = MIN(second, distances[i] | (INT32_MAX & -(distances[i] == best)));
    }
    int is_better = -(best < search->best);
    search->found = (is_better & (index * LEAF_SIZE + (best & (LEAF_SIZE - 1)))) | (~is_better & search->found);
    search->best = MIN(best & -LEAF_SIZE, search->best);
    search->bound = search->seeks_second ? MIN(second & -LEAF_SIZE, search->bound) : search->best;
}

INLINE int32_t child_distance(const struct kd_node *node, int child, vec3f point)
{
    vec3f low = VEC3F_AT(node->low, child), high = VEC3F_AT(node->high, child);
    vec3f nearest = {CLAMP(point.x, low.x, high.x), CLAMP(point.y, low.y, high.y), CLAMP(point.z, low.z, high.z)},
          gap = vec3f_subtract(point, nearest);
    return labelled(vec3f_dot(gap, gap), child);
}

/* Has a bit for each child that is near enough to matter. */
INLINE unsigned near_children(const struct kd_node *node, const kd_search *search)
{
    static const unsigned bits[BRANCHES] = {1, 2, 4, 8, 16, 32, 64, 128};
    unsigned near = 0;
    LOOP_AS_VECTORS
    for (int i = 0; i < BRANCHES; i++)
        near |= bits[i] & -(unsigned)(child_distance(node, i, search->point) < search->bound);
    return near;
}

/* Searches under some children of one node, depth first. */
INLINE void search_children(const kd_tree *tree, int top, int node, unsigned children, kd_search *search)
{
    unsigned waiting[KD_MAX_LEVELS];
    for (int level = top; children || level < top;) {
        if (!children) {
            children = waiting[++level];
            node /= BRANCHES;
            continue;
        }
        int child = node * BRANCHES + __builtin_ctz(children);
        children &= children - 1;
        if (level == 0) {
            search_leaf(tree, child, search);
        } else {
            waiting[level--] = children;
            children = near_children(&tree->levels[level][node = child], search);
        }
    }
}

/* A leaf nearby usually holds the answer, and then one test at each level rules out nearly all the rest. */
INLINE void search_tree(const kd_tree *tree, double max_distance, int hint, kd_search *search)
{
    search->best = search->bound = labelled((float)MIN(max_distance * max_distance, FAR_AWAY), 0);
    search->found = -1;
    int node = MAX(hint, 0) / LEAF_SIZE;
    for (int level = tree->level_count - 1; level >= 0 && hint < 0; level--) {
        int32_t nearest = INT32_MAX;
        LOOP_AS_VECTORS
        for (int i = 0; i < BRANCHES; i++)
            nearest = MIN(nearest, child_distance(&tree->levels[level][node], i, search->point));
        node = node * BRANCHES + (nearest & (BRANCHES - 1));
    }
    search_leaf(tree, node, search);
    for (int level = 0; level < tree->level_count; level++, node /= BRANCHES) {
        unsigned siblings = near_children(&tree->levels[level][node / BRANCHES], search) & ~(1U << node % BRANCHES);
        search_children(tree, level, node / BRANCHES, siblings, search);
    }
}

INLINE kd_search begin_search(const kd_tree *tree, vec3 point, const vec3 *facing)
{
    return (kd_search){vec3_narrow(vec3_subtract(point, tree->centre)), facing ? vec3_narrow(*facing) : (vec3f){0},
                       .min_cosine = facing ? MIN_NORMAL_COSINE : 0};
}

VECTORISED int kd_tree_nearest(const kd_tree *tree, vec3 point, const vec3 *facing, double max_distance, int hint)
{
    kd_search search = begin_search(tree, point, facing);
    search_tree(tree, max_distance, hint, &search);
    return search.found;
}

INLINE float distance_between(vec3f a, vec3f b)
{
    return sqrtf(vec3f_dot(vec3f_subtract(a, b), vec3f_subtract(a, b)));
}

INLINE bool is_facing(const kd_tree *tree, int index, const kd_search *search)
{
    return vec3f_dot(VEC3F_AT(tree->leaves[index / LEAF_SIZE].normal, index % LEAF_SIZE), search->facing) >=
           search->min_cosine;
}

VECTORISED void kd_tree_follow(const kd_tree *tree, vec3 point, const vec3 *facing, double max_distance,
                               kd_track *track)
{
    const kd_search wanted = begin_search(tree, point, facing);
    if (track->clearance > 0) {
        vec3f match = VEC3F_AT(tree->leaves[track->found / LEAF_SIZE].position, track->found % LEAF_SIZE);
        float distance = distance_between(wanted.point, match);
        if (distance + distance_between(wanted.point, track->point) < track->clearance && distance < max_distance &&
            distance_between(wanted.facing, track->facing) < FACING_MARGIN && is_facing(tree, track->found, &wanted))
            return;
    }
    kd_search search = wanted;
    search.min_cosine -= FACING_MARGIN;
    search.seeks_second = true;
    search_tree(tree, max_distance, track->found, &search);
    *track = (kd_track){search.found, search.point, search.facing, 0};
    if (search.found < 0)
        return;
    if (is_facing(tree, search.found, &wanted)) {
        memcpy(&track->clearance, &search.bound, sizeof track->clearance);
        track->clearance = sqrtf(track->clearance);
    } else {
        track->found = kd_tree_nearest(tree, point, facing, max_distance, search.found);
    }
}
