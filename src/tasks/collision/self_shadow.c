/* A stereo pair or a projector leaves a hole beside the gripper: its outline, shifted along the rows. Only a wedge
 * behind that hole is really unseen. A hole is excused only if a baseline explains all of it. A black obstacle has to
 * be held up by something, so its hole leads away and stays. */
#include "tasks/collision/carried.h"

#include "tasks/collision/tuning.h"

typedef enum { UNVISITED, CARRIED, VISITED, UNEXPLAINED } pixel_state;

typedef struct {
    obstacle_map *map;
    uint8_t *states;
    uint32_t *members; /* of the hole in hand */
    double disparity;  /* pixels for each 1 / metre */
    int widest;        /* pixels */
} shadow_search;

/* The depth of the nearest carried pixel along these rows, and how many columns away it is. 0 if there is none. */
static double find_caster(const shadow_search *search, size_t at, int *offset)
{
    const depth_view *points = &search->map->points;
    const int own_u = (int)(at % points->width), own_v = (int)(at / points->width);
    for (*offset = 0; *offset <= search->widest; ++*offset) {
        for (int v = MAX(own_v - SHADOW_SLACK, 0); v <= MIN(own_v + SHADOW_SLACK, points->height - 1); v++) {
            for (int u = own_u - *offset; u <= own_u + *offset; u += MAX(2 * *offset, 1)) {
                size_t other = (size_t)v * points->width + u;
                if (u >= 0 && u < points->width && search->states[other] == CARRIED)
                    return search->map->free_to[other];
            }
        }
    }
    return 0;
}

static void visit_hole(shadow_search *search, size_t seed)
{
    obstacle_map *map = search->map;
    size_t count = 1, around[8];
    double background = 0, disparity = 1; /* the least that explains this hole */
    int offset, strays = 0;
    search->members[0] = (uint32_t)seed;
    search->states[seed] = VISITED;
    for (size_t next = 0; next < count && strays <= SHADOW_STRAYS; next++) {
        strays += find_caster(search, search->members[next], &offset) == 0;
        for (int i = pixel_neighbours(&map->points, search->members[next], around) - 1; i >= 0; i--) {
            size_t at = around[i];
            background = fmax(background, fabsf(map->scene->view.z[at]));
            strays += search->states[at] == UNEXPLAINED ? SHADOW_STRAYS + 1 : 0;
            if (map->points.z[at] == 0 && search->states[at] == UNVISITED) {
                search->states[at] = VISITED;
                search->members[count++] = (uint32_t)at;
            }
        }
    }
    for (size_t i = 0; i < count && strays <= SHADOW_STRAYS; i++) {
        double z = find_caster(search, search->members[i], &offset);
        double step = z > 0 ? MAX(1 / z - 1 / background, 0) : 0;
        strays += z > 0 && offset > search->disparity * step + SHADOW_SLACK;
        disparity = step > 0 ? CLAMP(offset / step, disparity, search->disparity) : disparity;
    }
    /* Too few pixels to judge by are left to the rule for speckles. */
    bool is_explained = strays <= SHADOW_STRAYS && 2 * (size_t)strays < count;
    for (size_t i = 0; i < count; i++) {
        size_t at = search->members[i];
        search->states[at] = is_explained ? VISITED : UNEXPLAINED;
        if (!is_explained)
            continue;
        double z = find_caster(search, at, &offset);
        double inverse = fmax(z > 0 ? 1 / z - (offset + 1) / disparity : 0, 1 / background);
        map->free_to[at] = fmaxf(map->free_to[at], (float)(1 / inverse));
    }
}

percept_status excuse_self_shadow(percept_job *job, const uint32_t *carried, size_t count, size_t cleared_count,
                                  obstacle_map *map)
{
    const int width = map->points.width, height = map->points.height;
    shadow_search search = {map, job_zeroed(job, width, height),
                            job_alloc(job, (size_t)width * height, sizeof(uint32_t)),
                            .disparity = MAX_BASELINE * map->points.camera.fx};
    if (!search.states || !search.members)
        return job_failure(job);
    int left = width, top = height, right = 0, bottom = 0;
    for (const uint32_t *at = carried; at < carried + count; at++) {
        int u = (int)(*at % width), v = (int)(*at / width);
        search.states[*at] = CARRIED;
        search.widest = (int)CLAMP(search.disparity / map->free_to[*at], search.widest, MAX_SHADOW_PIXELS);
        left = MIN(left, u);
        right = MAX(right, u);
        top = MIN(top, v);
        bottom = MAX(bottom, v);
    }
    for (size_t i = count; i < cleared_count; i++)
        search.states[carried[i]] = VISITED;
    for (int v = top; v <= bottom; v++) {
        for (int u = MAX(left - search.widest, 0); u <= MIN(right + search.widest, width - 1); u++) {
            size_t at = (size_t)v * width + u;
            if (map->points.z[at] == 0 && search.states[at] == UNVISITED)
                visit_hole(&search, at);
        }
        TRY(job_check(job));
    }
    job_release(job, search.states);
    job_release(job, search.members);
    return PERCEPT_OK;
}
