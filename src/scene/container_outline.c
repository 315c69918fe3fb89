/* In a height map, a contour at any level between the contents and the rim runs along the walls. So each step upwards
 * votes for the levels that it crosses, in a Hough transform for lines. The best rectangle of such lines is the
 * container. A side may be open, where the measurements end. */
#include "core/pool.h"
#include "core/statistics.h"
#include "core/vectorised.h"
#include "scene/container_search.h"

#include <string.h>

enum {
    CELLS = 160,
    MIDDLE = CELLS / 2,
    LEVELS = 32,
    PEAKS = 4,
    YAWS = 90,
    YAWS_TRIED = 2,
    RISE_CELLS = 6,
    MAX_STEEP = 2500
};

/* A side's own coordinates are `out`, which grows away from the bin, and `along`. Both count cells. */
typedef struct {
    const container_search *search;
    rigid axes;                                    /* of the map; level 0 is its z = 0 */
    float heights[CELLS][CELLS];                   /* by y and x; -INFINITY where nothing was measured */
    uint8_t levels[CELLS][CELLS];                  /* how many are at or under each height */
    uint32_t rises[CONTAINER_SIDES][CELLS][CELLS]; /* by out and along: a bit for each level crossed within a cell */
    uint8_t votes[CONTAINER_SIDES][LEVELS][CELLS]; /* by out */
    int ends[CONTAINER_SIDES];                     /* of the measurements */
    double values[CELLS * CELLS];                  /* working space */
    container found;
    double score; /* of its rectangle */
} wall_map;

typedef struct {
    int out;
    bool is_wall;
    uint8_t covered[CELLS + 1], in_view[CELLS + 1]; /* running sums */
} line;

typedef struct {
    int level, out[CONTAINER_SIDES];
    bool is_wall[CONTAINER_SIDES];
    double score;
} rectangle;

static int flip(int side, int index)
{
    return side % 2 ? CELLS - 1 - index : index;
}

static float height_at(const wall_map *map, int side, int out, int along)
{
    return side < 2 ? map->heights[along][flip(side, out)] : map->heights[flip(side, out)][along];
}

static double metres(const wall_map *map, double index)
{
    return (index + 0.5 - MIDDLE) * map->search->cell;
}

INLINE float coordinate(vec3 axis, vec3 origin, const float point[3])
{
    return (float)axis.x * (point[0] - (float)origin.x) + (float)axis.y * (point[1] - (float)origin.y) +
           (float)axis.z * (point[2] - (float)origin.z);
}

/* The cell is CELLS * CELLS for a point outside the map. */
VECTORISED static void locate_points(const wall_map *map, int first, int count, int *restrict cells,
                                     float *restrict heights)
{
    const float per_metre = (float)(1 / map->search->cell);
    for (int i = 0; i < count; i++) {
        const float *point = map->search->points[first + i];
        float x = coordinate(map->axes.x, map->axes.origin, point) * per_metre + MIDDLE,
              y = coordinate(map->axes.y, map->axes.origin, point) * per_metre + MIDDLE;
        bool is_inside = (x >= 0) & (y >= 0) & (x < CELLS) & (y < CELLS);
        cells[i] = (int)(is_inside ? y : CELLS) * CELLS + (int)(is_inside ? x : 0);
        heights[i] = coordinate(map->axes.z, map->axes.origin, point);
    }
}

static void draw_heights(wall_map *map)
{
    enum { AT_ONCE = 256 };
    float *tops = (float *)map->heights, heights[AT_ONCE];
    for (int cell = 0; cell < CELLS * CELLS; cell++)
        tops[cell] = -INFINITY;
    for (int first = 0, cells[AT_ONCE]; first < map->search->count; first += AT_ONCE) {
        int count = MIN(map->search->count - first, AT_ONCE);
        locate_points(map, first, count, cells, heights);
        for (int i = 0; i < count; i++) {
            if (cells[i] < CELLS * CELLS)
                tops[cells[i]] = MAX(tops[cells[i]], heights[i]);
        }
    }
}

typedef struct {
    float x[MAX_STEEP], y[MAX_STEEP]; /* from the middle */
    int count;
    double sharpness[YAWS];
} steep_cells;

static void sample_steep(const wall_map *map, steep_cells *steep)
{
    uint64_t seed = 1;
    steep->count = 0;
    for (int y = 1, seen = 0; y + 1 < CELLS; y++) {
        for (int x = 1; x + 1 < CELLS; x++) {
            const float *at = &map->heights[y][x];
            if (!(*at > LEVELS_BELOW) || *at - MIN(MIN(at[-1], at[1]), MIN(at[-CELLS], at[CELLS])) < MIN_WALL_RISE / 2)
                continue;
            uint64_t place = ++seen <= MAX_STEEP ? (uint64_t)steep->count++ : random_next(&seed) % seen;
            if (place < MAX_STEEP) {
                steep->x[place] = (float)(x - MIDDLE);
                steep->y[place] = (float)(y - MIDDLE);
            }
        }
    }
}

/* How sharply the steep cells line up, for each yaw of a quarter turn. */
VECTORISED static void weigh_yaws(void *context, pool_part part)
{
    steep_cells *steep = context;
    for (int64_t yaw = part_begin(part, YAWS); yaw < part_end(part, YAWS); yaw++) {
        /* The offset keeps the grid's own rows from lining up better than any others. */
        float angle = (float)(((double)yaw + 0.5) * M_PI_2 / YAWS), c = cosf(angle), s = sinf(angle);
        int counts[2][2 * CELLS] = {{0}}, lines[2][MAX_STEEP];
        for (int i = 0; i < steep->count; i++) {
            lines[0][i] = (int)(c * steep->x[i] + s * steep->y[i] + CELLS);
            lines[1][i] = (int)(c * steep->y[i] - s * steep->x[i] + CELLS);
        }
        for (int i = 0; i < steep->count; i++) {
            counts[0][lines[0][i]]++;
            counts[1][lines[1][i]]++;
        }
        int sum = 0;
        for (int axis = 0; axis < 2; axis++) {
            for (int i = 0; i < 2 * (CELLS - 4); i++) {
                const int *at = &counts[axis][i];
                int peak = 2 * (at[2] + at[3]) - (at[0] + at[5] + at[1] + at[4]);
                sum += peak * peak + at[2] * at[3];
            }
        }
        steep->sharpness[yaw] = sum;
    }
}

VECTORISED static void count_levels(wall_map *map)
{
    for (int y = 0; y < CELLS; y++) {
        for (int x = 0; x < CELLS; x++)
            map->levels[y][x] = (uint8_t)(int)CLAMP(map->heights[y][x] / (float)LEVEL_STEP + 1, 0.0F, (float)LEVELS);
    }
}

/* Gives the last cell that is not far under the levels. */
static int vote_along(wall_map *map, int side, int along)
{
    const ptrdiff_t step = (side < 2 ? 1 : CELLS) * (side % 2 ? -1 : 1);
    const ptrdiff_t start = side < 2 ? along * CELLS + flip(side, 0) : flip(side, 0) * CELLS + along;
    const float *heights = (const float *)map->heights + start;
    const uint8_t *levels = (const uint8_t *)map->levels + start;
    float measured[CELLS] = {0};
    int end = CELLS - 2;
    for (int out = 1, count = 0, level = LEVELS; out + 1 < CELLS; out++) {
        float height = measured[count] = heights[out * step], lowest = INFINITY;
        int before = level;
        count += height > -INFINITY;
        level = height > -INFINITY ? levels[out * step] : level;
        if (level <= before)
            continue;
        for (int i = MAX(count - 1 - RISE_CELLS, 0); i < count - 1; i++)
            lowest = MIN(lowest, measured[i]);
        if (!(height - lowest > MIN_WALL_RISE))
            continue;
        uint32_t crossed = (uint32_t)((UINT64_C(1) << level) - (UINT64_C(1) << before));
        for (int near = out - 1; near <= out + 1; near++) {
            for (uint32_t fresh = crossed & ~map->rises[side][near][along]; fresh; fresh &= fresh - 1)
                map->votes[side][__builtin_ctz(fresh)][near]++;
            map->rises[side][near][along] |= crossed;
        }
    }
    while (end > 0 && !(heights[end * step] > -MAX_OBJECT_HEIGHT / 4))
        end--;
    return end;
}

static void vote(wall_map *map)
{
    count_levels(map);
    memset(map->rises, 0, sizeof map->rises);
    memset(map->votes, 0, sizeof map->votes);
    for (int side = 0; side < CONTAINER_SIDES; side++) {
        double ends[CELLS];
        for (int along = 0; along < CELLS; along++)
            ends[along] = vote_along(map, side, along);
        map->ends[side] = (int)median(ends + MIDDLE - CELLS / 10, CELLS / 5) + 1;
    }
}

static void trace_line(const wall_map *map, int side, int level, int out, line *traced)
{
    *traced = (line){out, .is_wall = true};
    for (int along = 0; along < CELLS; along++) {
        double across = metres(map, flip(side, out)), aside = metres(map, along);
        vec3 point = {side < 2 ? across : aside, side < 2 ? aside : across, level * LEVEL_STEP};
        bool is_covered = map->rises[side][out][along] >> level & 1;
        bool is_in_view = is_covered || view_pixel(&map->search->scene->view, rigid_apply(&map->axes, point)) >= 0;
        traced->covered[along + 1] = traced->covered[along] + is_covered;
        traced->in_view[along + 1] = traced->in_view[along] + is_in_view;
    }
}

/* The strongest lines of one side at one level, and then its open end. Gives their number. */
static int list_lines(const wall_map *map, int side, int level, line lines[PEAKS + 1])
{
    uint8_t votes[CELLS];
    memcpy(votes, map->votes[side][level], CELLS);
    int count = 0;
    for (; count < PEAKS; count++) {
        int best = 1;
        for (int out = 2; out + 1 < CELLS; out++)
            best = votes[out] > votes[best] ? out : best;
        if (votes[best] * map->search->cell < MIN_WALL_COVER * MIN_BIN_WIDTH)
            break;
        /* A sharp wall gives three cells the same votes. */
        best += best + 2 < CELLS && votes[best + 2] >= 0.9 * votes[best] && votes[best + 1] >= 0.9 * votes[best];
        trace_line(map, side, level, best, &lines[count]);
        memset(votes + MAX(best - 2, 0), 0, MIN(best + 3, CELLS) - MAX(best - 2, 0));
    }
    lines[count] = (line){.out = map->ends[side]};
    return count + 1;
}

/* The cells along a side that lie between its two neighbours, from `first` up to `end`. */
static void span_of(const int out[CONTAINER_SIDES], int side, int *first, int *end)
{
    *first = CELLS - out[side < 2 ? 3 : 1];
    *end = out[side < 2 ? 2 : 0];
}

static double inner_size(const wall_map *map, const rectangle *shape, int axis)
{
    return (shape->out[2 * axis] + shape->out[2 * axis + 1] - CELLS + 0.5) * map->search->cell;
}

/* With the stored bin's x along the map's x, or its y. */
static bool fits_stored(const wall_map *map, const rectangle *shape, bool is_turned)
{
    const percept_bin *bin = map->search->bin;
    for (int axis = 0; axis < 2; axis++) {
        double size = inner_size(map, shape, axis), rim = axis == is_turned ? bin->inner_size.x : bin->inner_size.y;
        double slack = 2.5 * map->search->cell + BIN_SIZE_TOLERANCE * rim;
        bool is_closed = shape->is_wall[2 * axis] && shape->is_wall[2 * axis + 1];
        if (is_closed && (size < bin->floor_size[axis != is_turned] - slack || size > rim + slack))
            return false;
    }
    return true;
}

/* The cells of wall that were seen, less those that are missing. 0 for what is no container. */
static double score_rectangle(const wall_map *map, const line *const sides[CONTAINER_SIDES], const rectangle *shape)
{
    const double sizes[] = {inner_size(map, shape, 0), inner_size(map, shape, 1)};
    const bool *is_wall = shape->is_wall, is_stored = map->search->bin;
    if (!(is_wall[0] && is_wall[1]) && !(is_wall[2] && is_wall[3]))
        return 0;
    if (is_stored ? MIN(sizes[0], sizes[1]) < 4 * map->search->cell
                  : MIN(sizes[0], sizes[1]) < MIN_BIN_WIDTH || MAX(sizes[0], sizes[1]) < MIN_BIN_LENGTH)
        return 0;
    double covered = 0, in_view = 0;
    bool holds_middle = true;
    for (int side = 0, first, end; side < CONTAINER_SIDES; side++) {
        span_of(shape->out, side, &first, &end);
        holds_middle &= shape->out[side] > MIDDLE;
        int own = sides[side]->covered[end] - sides[side]->covered[first];
        int visible = sides[side]->in_view[end] - sides[side]->in_view[first];
        if (is_wall[side] && (own < MIN_WALL_COVER * visible || 4 * own < end - first))
            return 0;
        covered += own;
        in_view += visible;
    }
    if (covered < MIN_OUTLINE_COVER * in_view || (!holds_middle && map->search->must_hold_middle) ||
        (is_stored && !fits_stored(map, shape, false) && !fits_stored(map, shape, true)))
        return 0;
    return (2 * covered - in_view) * (holds_middle ? 1 : 0.5);
}

/* Two bins side by side are not one. */
static bool is_divided(line lines[CONTAINER_SIDES][PEAKS + 1], const int counts[CONTAINER_SIDES],
                       const rectangle *shape, double cell)
{
    int apart = (int)(MIN_BIN_WIDTH / cell);
    for (int side = 0, first, end; side < CONTAINER_SIDES; side++) {
        span_of(shape->out, side, &first, &end);
        for (const line *inner = lines[side]; inner < lines[side] + counts[side] - 1; inner++) {
            if (inner->out < shape->out[side] - apart && inner->out > CELLS - shape->out[side ^ 1] + apart &&
                inner->covered[end] - inner->covered[first] > DIVIDER_COVER * (end - first))
                return true;
        }
    }
    return false;
}

static void try_level(const wall_map *map, int level, rectangle *best)
{
    line lines[CONTAINER_SIDES][PEAKS + 1];
    int counts[CONTAINER_SIDES], combinations = 1;
    for (int side = 0; side < CONTAINER_SIDES; side++)
        combinations *= counts[side] = list_lines(map, side, level, lines[side]);
    for (int combination = 0; combination < combinations; combination++) {
        const line *sides[CONTAINER_SIDES];
        rectangle shape = {.level = level};
        for (int side = 0, rest = combination; side < CONTAINER_SIDES; rest /= counts[side++]) {
            sides[side] = &lines[side][rest % counts[side]];
            shape.out[side] = sides[side]->out;
            shape.is_wall[side] = sides[side]->is_wall;
        }
        shape.score = score_rectangle(map, sides, &shape);
        if (shape.score > best->score && (map->search->bin || !is_divided(lines, counts, &shape, map->search->cell)))
            *best = shape;
    }
}

/* Follows a wall from the rectangle's level, up or down, for as long as it shows. Gives its last level and place. */
static int follow_wall(const wall_map *map, const rectangle *shape, int side, int way, int *out)
{
    int first, end, level = shape->level;
    span_of(shape->out, side, &first, &end);
    for (*out = shape->out[side]; level + way >= 0 && level + way < LEVELS; level += way) {
        int most = 0, best = *out;
        for (int step = 0; step <= 2; step++) {
            int at = CLAMP(*out + way * step, 0, CELLS - 1), covered = 0;
            for (int along = first; along < end; along++)
                covered += (int)(map->rises[side][at][along] >> (level + way) & 1);
            best = covered > 1.05 * most ? at : best;
            most = MAX(most, covered);
        }
        if (most < (way > 0 ? 0.25 : 0.4) * (end - first))
            break;
        *out = best;
    }
    return level;
}

static double rim_height(wall_map *map, const rectangle *shape, int side, int out, int level)
{
    int first, end, count = 0;
    span_of(shape->out, side, &first, &end);
    for (int along = first; along < end; along++) {
        float top = -INFINITY;
        for (int at = MAX(out - 1, 0); at < MIN(out + 4, CELLS); at++)
            top = MAX(top, height_at(map, side, at, along));
        if (top >= level * LEVEL_STEP)
            map->values[count++] = top;
    }
    return count ? median(map->values, count) : level * LEVEL_STEP;
}

/* Where the floor shows, its level. Else that of the table, or the lowest that was seen. */
static double floor_height(wall_map *map, const rectangle *shape)
{
    const percept_scene *scene = map->search->scene;
    int count = 0, level = 0;
    for (int y = CELLS - shape->out[3] + 1; y < shape->out[2] - 1; y++) {
        for (int x = CELLS - shape->out[1] + 1; x < shape->out[0] - 1; x++) {
            if (map->heights[y][x] > -INFINITY)
                map->values[count++] = map->heights[y][x];
        }
    }
    if (count == 0)
        return INFINITY;
    double low = quantile(map->values, count, 0.05), tolerance = plane_tolerance(&scene->noise, map->search->middle.z);
    for (int i = 0; i < count; i++) {
        if (map->values[i] < low + 1.5 * tolerance)
            map->values[level++] = map->values[i];
    }
    double table = -height_above(&scene->support.plane, map->axes.origin);
    bool stands_on_table = scene->support.kind == SUPPORT_SEEN && table < low && table > low - MAX_OBJECT_HEIGHT &&
                           vec3_dot(scene->support.plane.normal, map->axes.z) > PARALLEL;
    return 6 * level > count || !stands_on_table ? median(map->values, level) : table;
}

/* From the distances of the inner faces at the rim. A stored bin has its own size, and any open side follows. */
static void set_size(const wall_map *map, const rectangle *shape, const double faces[CONTAINER_SIDES], double slope,
                     container *found)
{
    const percept_bin *bin = map->search->bin;
    bool is_turned = bin && fits_stored(map, shape, true) &&
                     (!fits_stored(map, shape, false) ||
                      (faces[0] + faces[1] > faces[2] + faces[3]) != (bin->inner_size.x > bin->inner_size.y));
    for (int axis = 0; axis < 2; axis++) {
        const bool *is_wall = shape->is_wall + 2 * (ptrdiff_t)axis;
        const double *pair = faces + 2 * (ptrdiff_t)axis;
        double half = (pair[0] + pair[1]) / 2, middle = (pair[0] - pair[1]) / 2;
        if (bin && is_wall[0] != is_wall[1]) {
            half = (axis == is_turned ? bin->inner_size.x : bin->inner_size.y) / 2;
            middle = is_wall[0] ? pair[0] - half : half - pair[1];
        }
        found->pose.origin = vec3_step(found->pose.origin, middle, axis ? map->axes.y : map->axes.x);
        found->at_rim[axis] = half;
        found->at_floor[axis] = MAX(half - (is_wall[0] || is_wall[1]) * slope * found->height, half / 2);
    }
    if (is_turned)
        found->pose = (rigid){found->pose.y, vec3_scale(found->pose.x, -1), found->pose.z, found->pose.origin};
}

static void describe(wall_map *map, const rectangle *shape, container *found)
{
    double faces[CONTAINER_SIDES], rims[CONTAINER_SIDES], run = 0, rise = 0;
    int walls = 0;
    *found = (container){.wall = RECOGNISED_WALL};
    for (int side = 0; side < CONTAINER_SIDES; side++) {
        int top_out = shape->out[side], foot_out;
        if ((found->has_wall[side] = shape->is_wall[side])) {
            int top = follow_wall(map, shape, side, 1, &top_out), foot = follow_wall(map, shape, side, -1, &foot_out);
            rims[walls++] = rim_height(map, shape, side, top_out, top);
            run += (top_out - foot_out) * map->search->cell;
            rise += (top - foot) * LEVEL_STEP;
        }
        faces[side] = metres(map, top_out) + (shape->is_wall[side] ? 0 : OPEN_SIDE_MARGIN);
    }
    double floor = floor_height(map, shape);
    found->height = quantile(rims, walls, 0.6) - floor;
    found->is_found = found->is_seen = found->height > MIN_BIN_HEIGHT;
    found->pose = map->axes;
    found->pose.origin = vec3_step(map->axes.origin, floor, map->axes.z);
    if (found->is_found)
        set_size(map, shape, faces, run / MAX(rise, LEVEL_STEP), found);
}

static void try_yaws(void *context, pool_part part)
{
    wall_map *maps = context;
    for (wall_map *map = maps + part_begin(part, YAWS_TRIED); map < maps + part_end(part, YAWS_TRIED); map++) {
        rectangle best = {0};
        draw_heights(map);
        vote(map);
        for (int level = LEVELS - 1; level >= 0; level--)
            try_level(map, level, &best);
        map->found = (container){0};
        if ((map->score = best.score) > 0)
            describe(map, &best, &map->found);
    }
}

percept_status container_find_outline(percept_job *job, const container_search *search, vec3 up, container *found)
{
    wall_map *maps = job_alloc(job, YAWS_TRIED, sizeof *maps);
    if (!maps)
        return job_failure(job);
    vec3 right = fabs(up.x) < 0.9 ? (vec3){1, 0, 0} : (vec3){0, 1, 0};
    vec3 x = vec3_unit(vec3_step(right, -vec3_dot(right, up), up)), y = vec3_cross(up, x);
    steep_cells steep;
    maps->search = search;
    maps->axes = (rigid){x, y, up, vec3_step(search->middle, -LEVELS_BELOW, up)};
    draw_heights(maps);
    sample_steep(maps, &steep);
    pool_run(job->resources.pool, YAWS / POOL_MIN_ROWS, weigh_yaws, &steep);
    for (wall_map *map = maps; map < maps + YAWS_TRIED; map++) {
        int yaw = 0;
        for (int i = 0; i < YAWS; i++)
            yaw = steep.sharpness[i] > steep.sharpness[yaw] ? i : yaw;
        for (int i = -4; i <= 4; i++)
            steep.sharpness[(yaw + i + YAWS) % YAWS] = 0;
        double angle = remainder((yaw + 0.5) * M_PI_2 / YAWS, M_PI_2);
        vec3 turned = vec3_step(vec3_scale(x, cos(angle)), sin(angle), y);
        map->search = search;
        map->axes = (rigid){turned, vec3_cross(up, turned), up, maps->axes.origin};
    }
    pool_run(job->resources.pool, YAWS_TRIED, try_yaws, maps);
    *found = (container){0};
    double best_score = 0;
    for (const wall_map *map = maps; map < maps + YAWS_TRIED; map++) {
        if (map->found.is_found && map->score > best_score) {
            *found = map->found;
            best_score = map->score;
        }
    }
    job_release(job, maps);
    return job_check(job);
}
