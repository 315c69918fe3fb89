/* library MODELS KEYFRAMES PICTURE...: answers requests through libpercept's public functions, for
 * tests/bench/tasks.py. Its map holds the pictures over and over. Each line of input is a request, with "-" for a file
 * that it lacks: TASK IMAGE DEPTH MESH DEPTH_SCALE FX FY CX CY and each line of output is the milliseconds that it
 * took, from the files' bytes to the result. */
#include <percept/bin.h>
#include <percept/path.h>
#include <percept/pick.h>
#include <percept/place.h>
#include <percept/scene.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { MAX_PICTURES = 256, NAME_SIZE = 256 };

static percept_grasp_model *grasp_model;
static percept_segment_model *segmenter;
static percept_affordance_model *affordance_model;
static percept_collision_model *cell;
static percept_place_model *place_model;
static percept_place_index *map;
static percept_view views[MAX_PICTURES];
static percept_keyframe keyframes[MAX_PICTURES];
static int picture_count;
static percept_object *object;

static void require(bool holds, const char *detail)
{
    if (!holds) {
        fprintf(stderr, "library: %s\n", detail);
        exit(EXIT_FAILURE);
    }
}

static void check(percept_status status, const percept_error *error)
{
    require(status == PERCEPT_OK, error->detail);
}

#define CALL(function, job, ...) check(function(job, __VA_ARGS__), percept_job_error(job))

static percept_file read_file(const char *path)
{
    struct stat facts;
    if (strcmp(path, "-") == 0)
        return (percept_file){0};
    FILE *file = fopen(path, "rb");
    require(file && fstat(fileno(file), &facts) == 0, path);
    void *bytes = malloc(facts.st_size);
    require(bytes && fread(bytes, facts.st_size, 1, file) == 1, path);
    fclose(file);
    return (percept_file){.bytes = bytes, .size = facts.st_size};
}

static void load_models(const char *models)
{
    char folder[4096];
    percept_error error;
#define LOAD(task, name, model)                                                                                        \
    snprintf(folder, sizeof folder, "%s/%s", models, name);                                                            \
    check(percept_##task##_model_load(folder, NULL, model, &error), &error)
    LOAD(grasp, "grasp-resnet", &grasp_model);
    LOAD(segment, "objects", &segmenter);
    LOAD(affordance, "affordance-resnet", &affordance_model);
    LOAD(collision, "cell", &cell);
    LOAD(place, "place-dinov2", &place_model);
}

static void fill_map(percept_job *job, char **pictures, long size)
{
    const percept_vocabulary *vocabulary = percept_place_model_vocabulary(place_model);
    percept_error error;
    require((map = percept_place_index_create(vocabulary)), "out of memory");
    for (int i = 0; i < picture_count; i++) {
        percept_file file = read_file(pictures[i]);
        percept_frame frame = {0};
        CALL(percept_image_decode, job, &file, &frame.image);
        CALL(percept_place_describe, job, place_model, vocabulary, &frame.image, &views[i]);
        CALL(percept_place_remember, job, place_model, &frame, &keyframes[i]);
        free((void *)file.bytes);
    }
    for (long id = 1; id <= size; id++)
        check(percept_place_index_add(map, id, NULL, NULL, views[id % picture_count].words, &error), &error);
}

static percept_status give_descriptors(void *context, int64_t id, uint8_t *descriptors, percept_error *error)
{
    memcpy(descriptors, views[id % picture_count].descriptors,
           percept_vocabulary_descriptor_bytes(percept_place_model_vocabulary(place_model)));
    return PERCEPT_OK;
}

static percept_status give_keyframe(void *context, percept_job *job, int64_t id, percept_keyframe *keyframe)
{
    *keyframe = keyframes[id % picture_count];
    return PERCEPT_OK;
}

static void query(percept_job *job, const percept_frame *frame)
{
    percept_view view;
    percept_place_options options = percept_place_defaults;
    options.frame = frame;
    options.keyframes = give_keyframe;
    CALL(percept_place_describe, job, place_model, percept_place_model_vocabulary(place_model), &frame->image, &view);
    CALL(percept_find_place, job, place_model, map, give_descriptors, NULL, &view, 1, &options, &(percept_places){0});
}

/* The path and the range are those of workloads.py. */
static void check_collisions(percept_job *job, const percept_frame *frame)
{
    static const percept_pose poses[] = {{{-0.1, 0, 0.35}, {0, 0, 0, 1}},
                                         {{0, 0, 0.5}, {0, 0, 0.7071068, 0.7071068}},
                                         {{0.1, 0, 0.6}, {0, 0, 0.7071068, 0.7071068}}};
    percept_path_options path = percept_path_defaults;
    percept_collision_options door = percept_collision_defaults;
    path.poses = poses;
    path.pose_count = 3;
    door.range = 0.108;
    if (frame->depth.metres)
        CALL(percept_check_path, job, frame, 1, &path, &(percept_path_check){0});
    else
        CALL(percept_check_collision, job, cell, frame, &door, &(percept_collision){0});
}

static void answer(percept_job *job, const char *task, percept_frame *frame)
{
    percept_grasp_options grasps = percept_grasp_defaults;
    percept_segment_options segments = percept_segment_defaults(segmenter);
    percept_affordance_options affordances = percept_affordance_defaults;
    percept_pick_options picks = percept_pick_defaults;
    percept_pose_options poses = percept_pose_defaults;
    grasps.segmenter = affordances.segmenter = picks.grasp.segmenter = poses.hint.instances = segmenter;
    CALL(percept_scene_attach, job, frame);
    if (strcmp(task, "grasps") == 0)
        CALL(percept_find_grasps, job, grasp_model, frame, &grasps, &(percept_grasps){0});
    else if (strcmp(task, "segments") == 0)
        CALL(percept_find_segments, job, segmenter, frame, &segments, &(percept_segments){0});
    else if (strcmp(task, "affordances") == 0)
        CALL(percept_find_affordances, job, affordance_model, frame, &affordances, &(percept_affordances){0});
    else if (strcmp(task, "picks") == 0)
        CALL(percept_find_picks, job, grasp_model, affordance_model, frame, &picks, &(percept_picks){0});
    else if (strcmp(task, "poses") == 0)
        CALL(percept_find_poses, job, object, frame, &poses, &(percept_instances){0});
    else if (strcmp(task, "query") == 0)
        query(job, frame);
    else
        check_collisions(job, frame);
}

/* The mesh is in millimetres. */
static void use_object(const char *path)
{
    static char in_use[NAME_SIZE];
    if (strcmp(path, "-") == 0 || strcmp(path, in_use) == 0)
        return;
    percept_job *job = percept_job_create(NULL);
    percept_file file = read_file(path);
    percept_mesh mesh;
    require(job, "out of memory");
    percept_object_destroy(object);
    CALL(percept_mesh_decode, job, &file, &mesh);
    CALL(percept_object_create, job, &mesh, 0.001, NULL, &object);
    percept_job_destroy(job);
    free((void *)file.bytes);
    snprintf(in_use, sizeof in_use, "%s", path);
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static double request_ms(char *line)
{
    const char *words[9];
    for (int i = 0; i < 9; i++)
        require((words[i] = strsep(&line, " ")), "a request has nine words");
    percept_file image = read_file(words[1]), depth = read_file(words[2]);
    percept_frame frame = {.camera = {.fx = strtod(words[5], NULL),
                                      .fy = strtod(words[6], NULL),
                                      .cx = strtod(words[7], NULL),
                                      .cy = strtod(words[8], NULL)}};
    use_object(words[3]);
    double began = now_ms();
    percept_job *job = percept_job_create(NULL);
    require(job, "out of memory");
    if (image.bytes)
        CALL(percept_image_decode, job, &image, &frame.image);
    if (depth.bytes)
        CALL(percept_depth_decode, job, &depth, strtod(words[4], NULL), &frame.depth);
    answer(job, words[0], &frame);
    percept_job_destroy(job);
    double took = now_ms() - began;
    free((void *)image.bytes);
    free((void *)depth.bytes);
    return took;
}

int main(int argc, char **argv)
{
    percept_job *job = percept_job_create(NULL);
    picture_count = argc - 3;
    require(job && picture_count > 0 && picture_count <= MAX_PICTURES, "usage: library MODELS KEYFRAMES PICTURE...");
    load_models(argv[1]);
    fill_map(job, argv + 3, strtol(argv[2], NULL, 10));
    for (char line[4 * NAME_SIZE]; fgets(line, sizeof line, stdin); fflush(stdout))
        printf("%f\n", request_ms(line));
    percept_job_destroy(job);
    return EXIT_SUCCESS;
}
