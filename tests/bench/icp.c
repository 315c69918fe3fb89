/* icp MODEL POINTS plane|point DISTANCE ITERATIONS: times ICP from the identity, the tree's building included. The
 * files hold six doubles for each surfel. Prints the median milliseconds, and then the pose's columns. */
#include "geometry/icp.h"
#include "core/common.h"
#include "core/error.h"
#include "core/file.h"
#include "core/statistics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 5 };

static percept_status read_cloud(memory_arena *arena, const char *path, point_cloud *cloud, percept_error *error)
{
    char *bytes;
    size_t size;
    TRY(file_read(arena, path, INT32_MAX, &bytes, &size, error));
    *cloud = (point_cloud){(void *)bytes, (int)(size / sizeof(surfel))};
    return cloud->count > 0 ? PERCEPT_OK : FAIL(error, PERCEPT_BAD_FILE, "%s is empty", path);
}

static percept_status run(memory_arena *arena, char **argv, percept_error *error)
{
    point_cloud model, points;
    TRY(read_cloud(arena, argv[1], &model, error));
    TRY(read_cloud(arena, argv[2], &points, error));
    double max_distance = strtod(argv[4], NULL), times[RUNS];
    icp_settings settings = {
        strcmp(argv[3], "plane") == 0, max_distance, max_distance, max_distance / 10, 5 * max_distance, 0,
        (int)strtol(argv[5], NULL, 10)};
    rigid pose;
    for (int i = 0; i < RUNS; i++) {
        double began = monotonic_ms();
        kd_tree tree;
        pose = RIGID_IDENTITY;
        TRY(kd_tree_build(arena, &model, &tree, error));
        if (points.count > ICP_MAX_POINTS || !icp_align(&tree, &points, &settings, &pose, &(icp_result){0}))
            return FAIL(error, PERCEPT_BAD_FILE, "too many points, or too few correspondences");
        times[i] = monotonic_ms() - began;
    }
    printf("%f", median(times, RUNS));
    const vec3 columns[] = {pose.x, pose.y, pose.z, pose.origin};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        printf(" %.9f %.9f %.9f", columns[i].x, columns[i].y, columns[i].z);
    return PERCEPT_OK;
}

int main(int argc, char **argv)
{
    memory_arena arena = {0};
    percept_error error = {.detail = "usage: icp MODEL POINTS plane|point DISTANCE ITERATIONS"};
    bool failed = argc != 6 || run(&arena, argv, &error) != PERCEPT_OK;
    puts(failed ? error.detail : "");
    arena_clear(&arena);
    return failed;
}
