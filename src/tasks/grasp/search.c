/* Which targets are tried, and from which directions. Straight down comes first, for all that could enter the list.
 * Tilts follow for those that got no good grasp, with more effort while the list is empty. On a table, they are
 * only a last resort. */
#include "core/pool.h"
#include "core/statistics.h"
#include "tasks/grasp/approach_map.h"

enum { MAX_APPROACHES = 16, MAX_RIVALS = 256, MAX_MAPS = 4 };
typedef enum { ROUND_DOWN, ROUND_LIKELY, ROUND_ALL, ROUND_COUNT } search_round;
static const double DISTINCT_TILT = 0.15, FIRST_TILT = 0.6; /* radians */

typedef struct {
    vec3 directions[MAX_APPROACHES];
    int count;
} approach_list;

/* Tilts the way down towards a direction, by at most `max_tilt`. */
static void add_approach(const grasp_planner *planner, vec3 towards, double tilt, approach_list *list)
{
    vec3 level = vec3_step(towards, -vec3_dot(towards, planner->up), planner->up);
    tilt = MIN(tilt, planner->options->max_tilt * (1 - 1e-4));
    if (vec3_length(level) < 1e-6)
        return;
    vec3 approach = vec3_step(vec3_scale(planner->up, -cos(tilt)), sin(tilt), vec3_unit(level));
    for (int i = 0; i < list->count; i++) {
        if (vec3_dot(list->directions[i], approach) > cos(MIN(DISTINCT_TILT, planner->options->max_tilt / 2)))
            return;
    }
    if (list->count < MAX_APPROACHES)
        list->directions[list->count++] = approach;
}

/* Square to the target, into the nearest wall and corner, and as the camera looks, which leads into a shelf. */
static void add_likely(const grasp_planner *planner, const grasp_target *target, approach_list *list)
{
    const container *bin = planner->bin;
    vec3 square = vec3_scale(target->normal, -1), sight = vec3_unit(target->centre), corner = {0};
    for (int axis = 0; bin->is_found && axis < 2; axis++) {
        vec3 local = container_point(bin, target->centre);
        double along = axis ? local.y : local.x;
        vec3 outward = vec3_scale(axis ? bin->pose.y : bin->pose.x, copysign(1, along));
        if (bin->at_floor[axis] - fabs(along) > planner->gripper->max_opening)
            continue;
        add_approach(planner, outward, MIN(planner->options->max_tilt, FIRST_TILT) * 0.55, list);
        corner = vec3_step(corner, 1, outward);
    }
    add_approach(planner, corner, FIRST_TILT, list);
    add_approach(planner, square, tilt_of(planner, square), list);
    if (planner->options->max_tilt > FIRST_TILT && tilt_of(planner, sight) > FIRST_TILT) {
        add_approach(planner, sight, M_PI_2, list);
        add_approach(planner, sight, tilt_of(planner, sight), list);
    }
}

/* Gives the index of the first that belongs to this round. */
static int list_approaches(const grasp_planner *planner, const grasp_target *target, search_round round,
                           approach_list *list)
{
    *list = (approach_list){{vec3_scale(planner->up, -1)}, 1};
    if (round == ROUND_DOWN)
        return 0;
    add_likely(planner, target, list);
    if (round == ROUND_LIKELY)
        return 1;
    int first = list->count;
    rigid around = planner->bin->is_found ? (rigid){planner->up, planner->bin->pose.x, .z = planner->bin->pose.y}
                                          : rigid_along(planner->up, (vec3){0});
    for (int i = 0; i < 12; i++) {
        double azimuth = (i < 8 ? i : 2 * i) * M_PI_4;
        add_approach(planner, rigid_rotate(&around, (vec3){0, cos(azimuth), sin(azimuth)}),
                     i < 8                                           ? FIRST_TILT
                     : planner->options->max_tilt > 1.5 * FIRST_TILT ? M_PI_2
                                                                     : FIRST_TILT / 2,
                     list);
    }
    return first;
}

/* What a grasp on another object must beat to be listed. */
static double bar_to_enter(const grasp_planner *planner, int places)
{
    double bests[MAX_RIVALS];
    int count = 0;
    for (const grasp_target *target = planner->targets;
         target < planner->targets + planner->target_count && count < MAX_RIVALS; target++) {
        if (target->kept)
            bests[count++] = -target->best * target->prior;
    }
    return count < places ? 0 : -quantile(bests, count, (places - 1.0) / MAX(count - 1, 1));
}

static bool is_worth_trying(const grasp_planner *planner, const grasp_target *target, search_round round, int effort)
{
    int wanted = planner->options->count;
    if (round == ROUND_DOWN)
        return !target->kept && (effort < USUAL_EFFORT / 2 || planner->found->count < wanted ||
                                 (effort < USUAL_EFFORT + wanted &&
                                  target->prior * (1 + GOOD_QUALITY) / 2 > bar_to_enter(planner, wanted)));
    double first = bar_to_enter(planner, 1);
    if (target->best >= GOOD_QUALITY || (first > 0 && effort >= USUAL_EFFORT * (first < GOOD_QUALITY / 2 ? 1.5 : 1)))
        return false;
    return round == ROUND_LIKELY ? target->prior * GOOD_QUALITY > bar_to_enter(planner, wanted)
                                 : first < GOOD_QUALITY / 2;
}

/* Maps are drawn side by side for the approaches that are likely to come next. */
typedef struct {
    approach_map *maps;
    int capacity, count, used;
    const grasp_target *targets[MAX_MAPS];
    vec3 approaches[MAX_MAPS];
} map_queue;

static void draw_maps(void *context, pool_part part)
{
    map_queue *queue = context;
    for (int64_t i = part_begin(part, queue->count); i < part_end(part, queue->count); i++)
        approach_map_draw(&queue->maps[i], queue->targets[i], queue->approaches[i]);
}

/* Only the way down can be foreseen, since tilts depend on what it finds. */
static const approach_map *next_map(const grasp_planner *planner, const grasp_target *target, vec3 approach,
                                    search_round round, int effort, map_queue *queue)
{
    while (round == ROUND_DOWN && queue->used < queue->count) {
        if (queue->targets[queue->used++] == target)
            return &queue->maps[queue->used - 1];
    }
    queue->count = 0;
    for (const grasp_target *next = target;
         next < planner->targets + planner->target_count && queue->count < (round == ROUND_DOWN ? queue->capacity : 1);
         next++) {
        queue->targets[queue->count] = next;
        queue->approaches[queue->count] = approach;
        queue->count += next == target || is_worth_trying(planner, next, round, effort + queue->count);
    }
    pool_run(planner->job->resources.pool, queue->count, draw_maps, queue);
    queue->used = 1;
    return queue->maps;
}

percept_status search_targets(grasp_planner *planner, bool is_on_table)
{
    const percept_grasp_options *options = planner->options;
    bool is_suction = planner->gripper->type == PERCEPT_SUCTION;
    int quota = planner->target_count > 2 * options->count
                    ? 1
                    : (int)divide_up(2L * options->count, MAX(planner->target_count, 2));
    int effort = 0, most = MOST_EFFORT + options->count;
    map_queue queue = {.capacity = is_suction ? 0 : MIN(pool_threads(planner->job->resources.pool), MAX_MAPS)};
    TRY(approach_maps_create(planner, queue.capacity, &queue.maps));
    quota = options->per_object ? MIN(quota, options->per_object) : quota;
    for (grasp_target *target = planner->targets; target < planner->targets + planner->target_count; target++)
        target->prior *= is_on_table && !planner->search_leads ? TABLE_WEIGHT : 1;
    for (search_round round = ROUND_DOWN; round < (is_suction ? ROUND_LIKELY : ROUND_COUNT); round++) {
        if (is_on_table && round > ROUND_DOWN && planner->found->count > 0)
            break;
        for (grasp_target *target = planner->targets;
             target < planner->targets + planner->target_count && effort < most; target++) {
            approach_list list;
            for (int i = list_approaches(planner, target, round, &list);
                 i < list.count && is_worth_trying(planner, target, round, effort); i++, effort++) {
                if (is_suction) {
                    TRY(suction_search(planner, target, quota));
                    continue;
                }
                const approach_map *map = next_map(planner, target, list.directions[i], round, effort, &queue);
                TRY(antipodal_search(planner, target, map, quota));
            }
        }
    }
    job_release(planner->job, queue.maps);
    return PERCEPT_OK;
}
