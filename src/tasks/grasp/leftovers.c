/* What the segmenter missed: connected regions that stand above the floor. They decide whether a bin is empty. */
#include "tasks/grasp/local_cloud.h"
#include "tasks/grasp/planner.h"

#include <string.h>

enum { GRID_ACROSS = 320, MAX_LEFTOVERS = 200, FLOOR_SAMPLES = 64 };

typedef struct {
    grasp_planner *planner;
    int step, columns, rows;
    bool *is_open;
    int *members, count;
    plane floor;
} region_search;

static vec3 point_of(const region_search *search, int cell)
{
    return view_point(&search->planner->scene->view, cell % search->columns * search->step,
                      cell / search->columns * search->step);
}

static void open_raised_cells(region_search *search)
{
    const grasp_planner *planner = search->planner;
    const percept_scene *scene = planner->scene;
    const container *bin = planner->bin;
    support_plane rough = {.white = scene->noise.white, scene->noise.ripple};
    double least = MAX(MIN_LEFTOVER_HEIGHT, 1.5 * least_object_height(scene, bin->is_found ? &rough : &scene->support));
    search->floor =
        bin->is_found ? (plane){bin->pose.z, -vec3_dot(bin->pose.z, bin->pose.origin)} : scene->support.plane;
    for (int cell = 0; cell < search->columns * search->rows; cell++) {
        vec3 point = point_of(search, cell);
        size_t pixel = ((size_t)(cell / search->columns) * scene->view.width + cell % search->columns) * search->step;
        double blur = (scene->noise.edge_width + 2) * point.z / scene->view.camera.fx;
        search->is_open[cell] =
            point.z > 0 && !planner->owners[pixel] && height_above(&search->floor, point) > least &&
            (!bin->is_found || container_inset(bin, container_point(bin, point)) > WALL_MARGIN + blur);
    }
}

static void flood(region_search *search, int first)
{
    const percept_scene *scene = search->planner->scene;
    search->count = 1;
    search->is_open[search->members[0] = first] = false;
    for (int done = 0; done < search->count; done++) {
        int cell = search->members[done], column = cell % search->columns;
        const int beside[] = {cell - (column > 0), cell + (column + 1 < search->columns),
                              cell >= search->columns ? cell - search->columns : cell,
                              cell + search->columns < search->columns * search->rows ? cell + search->columns : cell};
        double z = point_of(search, cell).z;
        double jump = MAX_SURFACE_SLOPE / 2 * search->step * z / scene->view.camera.fx +
                      JUMP_DEVIATIONS * noise_white(&scene->noise, z);
        for (size_t i = 0; i < COUNT_OF(beside); i++) {
            if (search->is_open[beside[i]] && fabs(point_of(search, beside[i]).z - z) < jump)
                search->is_open[search->members[search->count++] = beside[i]] = false;
        }
    }
}

/* Ribs and fillets hug a bin's walls. Outside a bin, whatever is large or leaves the view is furniture. */
static bool is_object(const region_search *search)
{
    const container *bin = search->planner->bin;
    vec3 last = point_of(search, search->members[search->count - 1]);
    double length = 0, lowest = INFINITY, highest = 0, inset = 0, inset_sum = 0;
    bool leaves_view = false;
    for (const int *cell = search->members; cell < search->members + search->count; cell++) {
        vec3 point = point_of(search, *cell);
        double height = height_above(&search->floor, point),
               own = bin->is_found ? container_inset(bin, container_point(bin, point)) : 0;
        length = MAX(length, vec3_length(vec3_subtract(point, last)));
        lowest = MIN(lowest, height);
        highest = MAX(highest, height);
        inset = MAX(inset, own);
        inset_sum += own;
        leaves_view |=
            (*cell + 1) % search->columns < 2 || *cell < search->columns || *cell / search->columns + 1 == search->rows;
    }
    double side = search->step * last.z / search->planner->scene->view.camera.fx;
    if (search->count * side * side < MIN_LEFTOVER_AREA)
        return false;
    if (!bin->is_found)
        return !leaves_view && length < MAX_LEFTOVER_LENGTH && lowest < MAX_OBJECT_HEIGHT;
    bool is_wall_like = !bin->is_stored || highest > 0.6 * bin->height || length > MAX_LEFTOVER_LENGTH / 2;
    return !is_wall_like || (inset > RIB_DEPTH && inset_sum > search->count * RIB_DEPTH * 0.6);
}

static void paint(const region_search *search, instance_map *map)
{
    map->instances[map->count++] = (instance){.score = LEFTOVER_SCORE};
    for (const int *cell = search->members; cell < search->members + search->count; cell++) {
        int left = *cell % search->columns * search->step - search->step / 2,
            top = *cell / search->columns * search->step - search->step / 2;
        for (int v = MAX(top, 0); v < MIN(top + search->step, map->height); v++) {
            for (int u = MAX(left, 0); u < MIN(left + search->step, map->width); u++)
                map->numbers[(size_t)v * map->width + u] = (uint16_t)map->count;
        }
    }
}

percept_status leftovers_add(grasp_planner *planner)
{
    percept_job *job = planner->job;
    instance_map *map = &planner->instances;
    int step = (int)divide_up(MAX(map->width, map->height), GRID_ACROSS),
        most = MIN(map->count + MAX_LEFTOVERS, UINT16_MAX);
    region_search search = {planner, step, (int)divide_up(map->width, step), .rows = (int)divide_up(map->height, step)};
    instance *longer = job_alloc(job, most, sizeof *longer);
    search.is_open = job_alloc(job, search.columns, search.rows);
    search.members = job_alloc(job, (size_t)search.columns * search.rows, sizeof *search.members);
    if (!longer || !search.is_open || !search.members)
        return job_failure(job);
    for (int i = 0; i < map->count; i++)
        longer[i] = map->instances[i];
    map->instances = longer;
    open_raised_cells(&search);
    for (int cell = 0; cell < search.columns * search.rows && map->count < most; cell++) {
        if (!search.is_open[cell])
            continue;
        flood(&search, cell);
        if (is_object(&search))
            paint(&search, map);
    }
    instances_measure(map);
    return job_check(job);
}

/* A dark part leaves a hole. So does the projector's shadow, but only beside a wall. */
bool floor_is_seen(const grasp_planner *planner)
{
    const container *bin = planner->bin;
    const percept_scene *scene = planner->scene;
    int unseen = 0,
        square[FLOOR_SAMPLES + 1][FLOOR_SAMPLES + 1] = {{0}}; /* the side of the hole that ends at each sample */
    double spacing = 2 * MAX(bin->at_floor[0], bin->at_floor[1]) / FLOOR_SAMPLES;
    int columns = (int)(2 * bin->at_floor[0] / spacing), rows = (int)(2 * bin->at_floor[1] / spacing);
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            vec3 local = {(column + 0.5) * spacing - bin->at_floor[0], (row + 0.5) * spacing - bin->at_floor[1], 0};
            vec3 point = rigid_apply(&bin->pose, local);
            visibility space = view_visibility(&scene->view, point, MIN_BIN_HEIGHT);
            unseen += space == SPACE_UNMEASURED || space == SPACE_OCCLUDED;
            if (space != SPACE_UNMEASURED || view_pixel(&scene->view, point) < 0 ||
                container_inset(bin, local) < RIB_DEPTH)
                continue;
            int side = square[row + 1][column + 1] =
                1 + MIN(square[row][column], MIN(square[row][column + 1], square[row + 1][column]));
            if (side > 2 && side * spacing > MIN_DARK_PART)
                return false;
        }
    }
    return unseen < MAX_UNSEEN_FLOOR * columns * rows;
}
