/* Grows a map to a given size from perturbed copies of real descriptors, for tests/bench/places.py.
 * Usage: fill_map MODEL_FOLDER MAP.db COUNT PICTURE... */
#include "core/file.h"
#include "store/maps/map.h"
#include "tasks/place/model.h"

#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 64, NOISE_FLOATS = 1 << 20 };

/* Against descriptors of unit deviation. */
static const float NOISE = 0.6F;

typedef struct {
    percept_place_model *model;
    place_map *map;
    float **descriptors, *noise;
    percept_keyframe *keyframes;
    size_t source_count, floats;
    uint64_t seed;
} filler;

static percept_status read_sources(percept_job *job, filler *f, char **paths)
{
    f->floats = (size_t)f->model->columns * f->model->rows * f->model->channels;
    f->descriptors = job_alloc(job, f->source_count, sizeof(float *));
    f->keyframes = job_alloc(job, f->source_count, sizeof *f->keyframes);
    f->noise = job_alloc(job, NOISE_FLOATS + f->floats, sizeof(float));
    if (!f->descriptors || !f->keyframes || !f->noise)
        return job_failure(job);
    for (size_t i = 0; i < NOISE_FLOATS + f->floats; i++)
        f->noise[i] = NOISE * 1.732F * ((float)(random_next(&f->seed) >> 40) * 0x1p-23F - 1);
    for (size_t i = 0; i < f->source_count; i++) {
        char *bytes;
        percept_file file = {0};
        percept_image image;
        TRY(file_read(&job->arena, paths[i], INT32_MAX, &bytes, &file.size, &job->error));
        file.bytes = bytes;
        TRY(percept_image_decode(job, &file, &image));
        TRY(place_descriptors(job, f->model, &image, &f->descriptors[i]));
        TRY(percept_place_remember(job, f->model, &(percept_frame){.image = image}, &f->keyframes[i]));
    }
    return PERCEPT_OK;
}

static percept_status add_batch(percept_job *job, filler *f, size_t first, int count)
{
    const nn_kernels *kernels = f->model->network.kernels;
    new_keyframe added[BATCH], *batch[BATCH];
    float *copy = job_alloc(job, f->floats, sizeof *copy);
    if (!copy)
        return job_failure(job);
    for (int i = 0; i < count; i++) {
        size_t source = (first + i) % f->source_count;
        kernels->binary(NN_ADD, f->descriptors[source], 1, f->noise + random_next(&f->seed) % NOISE_FLOATS, 1, copy,
                        (int64_t)f->floats);
        added[i] = (new_keyframe){.content = f->keyframes[source], .outcome = &job->error};
        batch[i] = &added[i];
        TRY(place_view(job, f->map->vocabulary, copy, &added[i].view));
    }
    map_insert(f->map, batch, count);
    return job->error.status;
}

static percept_status fill(percept_job *job, filler *f, char **words)
{
    TRY(percept_place_model_load(words[0], NULL, &f->model, &job->error));
    TRY(map_open(words[1], MAP_WRITABLE, &f->map, &job->error));
    TRY(read_sources(job, f, words + 3));
    size_t wanted = strtoul(words[2], NULL, 10);
    for (size_t size; (size = percept_place_index_count(f->map->index)) < wanted;) {
        percept_job batch = {0};
        percept_status status = add_batch(&batch, f, size, (int)MIN(wanted - size, BATCH));
        arena_clear(&batch.arena);
        job->error = batch.error;
        TRY(status);
    }
    return PERCEPT_OK;
}

int main(int argc, char **argv)
{
    percept_job *job = argc > 4 ? percept_job_create(NULL) : NULL;
    if (!job)
        return EXIT_FAILURE;
    arena_keep_freed_memory();
    filler f = {.source_count = argc - 4, .seed = strtoul(argv[3], NULL, 10)};
    percept_status status = fill(job, &f, argv + 1);
    if (status != PERCEPT_OK)
        fprintf(stderr, "%s\n", job->error.detail);
    map_close(f.map);
    percept_place_model_destroy(f.model);
    percept_job_destroy(job);
    return status == PERCEPT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
