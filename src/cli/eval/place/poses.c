/* Maps RGB-D frames with true poses, and scores the poses that other frames get. */
#include "cli/datasets/rooms.h"
#include "cli/eval/place/memory_map.h"
#include "core/statistics.h"
#include "geometry/cholesky.h"
#include "geometry/rigid.h"

#include <stdio.h>
#include <string.h>

static const double CHI_SQUARED_95 = 12.592, DEGREE = M_PI / 180;    /* for six degrees of freedom */
static const double BOUNDS[][2] = {{0.05, 5}, {0.1, 10}, {0.5, 20}}; /* metres and degrees */

typedef struct {
    size_t queries, matches, within[COUNT_OF(BOUNDS)], covered;
    double *metres, *degrees;
    int poses;
} pose_tally;

typedef struct {
    memory_map map;
    stored_camera camera;
} room;

/* In the order of the covariance. */
static void pose_error(const percept_pose *given, const percept_pose *truth, double error[6])
{
    percept_quaternion back = {-truth->orientation.x, -truth->orientation.y, -truth->orientation.z,
                               truth->orientation.w};
    percept_quaternion q = percept_pose_compose(given, &(percept_pose){.orientation = back}).orientation;
    vec3 axis = {q.x, q.y, q.z}, offset = vec3_subtract(given->position, truth->position);
    double sine = vec3_length(axis);
    axis = vec3_scale(axis, sine > 0 ? 2 * atan(sine / q.w) / sine : 0);
    memcpy(error, (double[]){offset.x, offset.y, offset.z, axis.x, axis.y, axis.z}, 6 * sizeof *error);
}

static double squared_mahalanobis(const double covariance[36], const double error[6])
{
    double matrix[6][CHOLESKY_MAX], solved[6], sum = 0;
    for (int i = 0; i < 6; i++) {
        memcpy(matrix[i], covariance + 6 * i, 6 * sizeof(double));
        solved[i] = error[i];
    }
    if (!cholesky_solve(6, matrix, solved))
        return INFINITY;
    for (int i = 0; i < 6; i++)
        sum += error[i] * solved[i];
    return sum;
}

static void score(pose_tally *tally, const percept_places *found, const percept_pose *truth)
{
    tally->queries++;
    tally->matches += found->verdict == PERCEPT_PLACE_MATCHED;
    if (found->pose_verdict != PERCEPT_PLACE_POSE_GIVEN)
        return;
    double error[6];
    pose_error(&found->pose.in_map, truth, error);
    double metres = tally->metres[tally->poses] = vec3_length(vec3_from(error)),
           degrees = tally->degrees[tally->poses++] = vec3_length(vec3_from(error + 3)) / DEGREE;
    for (size_t i = 0; i < COUNT_OF(BOUNDS); i++)
        tally->within[i] += metres <= BOUNDS[i][0] && degrees <= BOUNDS[i][1];
    tally->covered += squared_mahalanobis(found->pose.covariance, error) <= CHI_SQUARED_95;
}

static percept_status add_frame(percept_job *job, room *mapped, const room_frame *listed)
{
    place_query query = {.name = listed->stem};
    TRY(room_read(job, listed, &mapped->camera, true, &query.frame));
    TRY(memory_map_describe(job, &mapped->map, &query));
    return memory_map_add(job, &mapped->map, &query, &listed->pose);
}

/* From colour alone, and then with its depth if it has any. */
static percept_status ask(percept_job *job, room *mapped, const room_frame *listed, pose_tally tallies[2])
{
    memory_map *map = &mapped->map;
    place_query query = {.name = listed->stem};
    TRY(room_read(job, listed, &mapped->camera, true, &query.frame));
    TRY(memory_map_describe(job, map, &query));
    for (size_t i = 0; i < map->count; i++)
        map->is_mapped[i] = vec3_length(vec3_subtract(map->keyframes[i].pose->position, listed->pose.position)) >=
                            ((const place_eval_options *)map->call->options)->min_distance;
    percept_depth depth = query.frame.depth;
    for (int with_depth = 0; with_depth <= (depth.metres != NULL); with_depth++) {
        percept_places found;
        query.frame.depth = with_depth ? depth : (percept_depth){0};
        TRY(memory_map_ask(job, map, &query, percept_place_defaults, &found));
        score(&tallies[with_depth], &found, &listed->pose);
    }
    return PERCEPT_OK;
}

static void print_tally(const char *name, pose_tally *tally)
{
    if (tally->queries == 0)
        return;
    printf("  %-12s %7zu %7zu %5d %10zu %11zu %11zu %10zu", name, tally->queries, tally->matches, tally->poses,
           tally->within[0], tally->within[1], tally->poses - tally->within[2], tally->covered);
    if (tally->poses > 0)
        printf("  %.1f cm, %.1f deg", 100 * median(tally->metres, tally->poses), median(tally->degrees, tally->poses));
    putchar('\n');
}

static percept_status score_folder(const cli_call *call, room *mapped, const char *folder)
{
    room_frames list;
    TRY(room_list(call->job, folder, &list));
    double *errors = job_alloc(call->job, list.count, 4 * sizeof(double));
    if (!errors)
        return job_failure(call->job);
    pose_tally tallies[2] = {{.metres = errors, errors + list.count},
                             {.metres = errors + 2 * list.count, errors + 3 * list.count}};
    for (size_t i = 0; i < list.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, list.frames[i].stem, ask(job, mapped, &list.frames[i], tallies)));
        cli_progress("querying", (double)i + 1, (double)list.count);
    }
    printf("%s on a map of %zu keyframes\n", folder, mapped->map.count);
    printf("%14s queries matches poses 5 cm 5 deg 10 cm 10 deg 0.5 m 20 deg+ 95%% bound  median error\n", "");
    print_tally("colour alone", &tallies[0]);
    print_tally("with depth", &tallies[1]);
    return PERCEPT_OK;
}

percept_status place_score_poses(const cli_call *call, const percept_place_model *model)
{
    percept_job *whole = call->job;
    const char *camera = ((const place_eval_options *)call->options)->camera;
    room mapped;
    room_frames list;
    percept_file file;
    camera = camera ? camera : cli_path(whole, call->words[0], "../camera.json");
    TRY(cli_read_file(whole, camera, &file));
    TRY(error_within(camera, camera_document_parse(file.bytes, file.size, &mapped.camera, &whole->error),
                     &whole->error));
    TRY(room_list(whole, call->words[0], &list));
    TRY(memory_map_create(call, model, list.count, &mapped.map));
    for (size_t i = 0; i < list.count; i++) {
        percept_job *job;
        TRY(cli_begin_item(call, &job));
        TRY(cli_end_item(call, job, list.frames[i].stem, add_frame(job, &mapped, &list.frames[i])));
        cli_progress("mapping", (double)i + 1, (double)list.count);
    }
    for (int i = 1; i < call->word_count; i++)
        TRY(score_folder(call, &mapped, call->words[i]));
    return PERCEPT_OK;
}
