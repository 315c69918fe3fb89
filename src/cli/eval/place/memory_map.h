/* What the evaluations of places share: keyframes in memory, any of which can make up a map. */
#ifndef CLI_EVAL_PLACE_MEMORY_MAP_H
#define CLI_EVAL_PLACE_MEMORY_MAP_H

#include "cli/cli.h"

#include <percept/place.h>

typedef struct {
    const char *model, *plots, *camera, *elsewhere;
    int tolerance, gap;
    double first_part, min_distance;
    bool absent;
} place_eval_options;

typedef struct {
    const char *name;
    percept_view view;
    percept_keyframe content;
    const percept_pose *pose; /* or NULL */
} memory_keyframe;

/* Its memory belongs to the command's job. A keyframe's id is its place in the list. */
typedef struct {
    const cli_call *call;
    const percept_place_model *model;
    memory_keyframe *keyframes;
    bool *is_mapped; /* for each; all are at first */
    size_t count;
} memory_map;

typedef struct {
    const char *name;
    percept_frame frame;
    percept_view view;
} place_query;

percept_status memory_map_create(const cli_call *call, const percept_place_model *model, size_t capacity,
                                 memory_map *map);
percept_status memory_map_describe(percept_job *job, const memory_map *map, place_query *query);
percept_status memory_map_add(percept_job *job, memory_map *map, const place_query *described,
                              const percept_pose *pose);

/* Asks those that are mapped, as the daemon would. */
percept_status memory_map_ask(percept_job *job, memory_map *map, const place_query *query,
                              percept_place_options options, percept_places *found);

/* absent.c: queries whose place is not in the map, so that every match is suspect. Each of those is printed. */
#define ABSENT_TRIALS(X)                                                                                               \
    X(ABSENT_WHILE_MAPPING, "while mapping, with exclude_recent")                                                      \
    X(ABSENT_LEFT_OUT, "the route without the true place")                                                             \
    X(ABSENT_ONE, "a map of 1 keyframe")                                                                               \
    X(ABSENT_FOUR, "a map of 4 keyframes")                                                                             \
    X(ABSENT_TWENTY, "a map of 20 keyframes")                                                                          \
    X(ABSENT_ELSEWHERE, "pictures from elsewhere")
#define ABSENT_TRIAL_CONSTANT(constant, name) constant,
typedef enum { ABSENT_TRIALS(ABSENT_TRIAL_CONSTANT) ABSENT_TRIAL_COUNT } absent_trial;
#undef ABSENT_TRIAL_CONSTANT

typedef struct {
    size_t queries[ABSENT_TRIAL_COUNT], matches[ABSENT_TRIAL_COUNT];
} absent_tally;

/* `truth` is the keyframe that shows the query's place, if there is one. */
percept_status absent_ask(percept_job *job, memory_map *map, const place_query *query, absent_trial trial,
                          int64_t truth, absent_tally *tally);
void absent_print(const absent_tally *tally);

/* poses.c: for folders with true poses. */
percept_status place_score_poses(const cli_call *call, const percept_place_model *model);

#endif
