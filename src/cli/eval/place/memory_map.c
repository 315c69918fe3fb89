#include "cli/eval/place/memory_map.h"

#include <string.h>

percept_status memory_map_create(const cli_call *call, const percept_place_model *model, size_t capacity,
                                 memory_map *map)
{
    *map = (memory_map){call, model, job_alloc(call->job, capacity, sizeof(memory_keyframe)),
                        job_alloc(call->job, capacity, sizeof(bool)), 0};
    return map->keyframes && map->is_mapped ? PERCEPT_OK : job_failure(call->job);
}

percept_status memory_map_describe(percept_job *job, const memory_map *map, place_query *query)
{
    return percept_place_describe(job, map->model, percept_place_model_vocabulary(map->model), &query->frame.image,
                                  &query->view);
}

static size_t descriptor_bytes(const memory_map *map)
{
    return percept_vocabulary_descriptor_bytes(percept_place_model_vocabulary(map->model));
}

percept_status memory_map_add(percept_job *job, memory_map *map, const place_query *described, const percept_pose *pose)
{
    memory_keyframe *kept = &map->keyframes[map->count];
    *kept = (memory_keyframe){described->name, {described->view.words, .descriptors = NULL}, .pose = pose};
    TRY(percept_place_remember(job, map->model, &described->frame, &kept->content));
    memory_arena *arena = &map->call->job->arena;
    percept_words *words = &kept->view.words;
    percept_file *thumbnail = &kept->content.thumbnail, *landmarks = &kept->content.landmarks;
    if (!(words->words = arena_copy(arena, words->words, words->count * sizeof(percept_word), &job->error)) ||
        !(kept->view.descriptors =
              arena_copy(arena, described->view.descriptors, descriptor_bytes(map), &job->error)) ||
        !(thumbnail->bytes = arena_copy(arena, thumbnail->bytes, thumbnail->size, &job->error)) ||
        !(landmarks->bytes = arena_copy(arena, landmarks->bytes, landmarks->size, &job->error)))
        return job_failure(job);
    map->is_mapped[map->count++] = true;
    return PERCEPT_OK;
}

static percept_status give_descriptors(void *context, int64_t id, uint8_t *descriptors, percept_error *error)
{
    const memory_map *map = context;
    memcpy(descriptors, map->keyframes[id].view.descriptors, descriptor_bytes(map));
    return PERCEPT_OK;
}

static percept_status give_keyframe(void *context, percept_job *job, int64_t id, percept_keyframe *keyframe)
{
    *keyframe = ((const memory_map *)context)->keyframes[id].content;
    return PERCEPT_OK;
}

static percept_status fill_index(const memory_map *map, percept_place_index *index, percept_error *error)
{
    for (int64_t id = 0; id < (int64_t)map->count; id++) {
        const memory_keyframe *kept = &map->keyframes[id];
        if (map->is_mapped[id])
            TRY(percept_place_index_add(index, id, NULL, NULL, kept->view.words, error));
        if (kept->pose)
            percept_place_index_set_poses(index, &(percept_keyframe_pose){id, *kept->pose}, 1);
    }
    return PERCEPT_OK;
}

percept_status memory_map_ask(percept_job *job, memory_map *map, const place_query *query,
                              percept_place_options options, percept_places *found)
{
    percept_place_index *index = percept_place_index_create(percept_place_model_vocabulary(map->model));
    if (!index)
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "out of memory for the index");
    options.frame = &query->frame;
    options.keyframes = give_keyframe;
    percept_status status = fill_index(map, index, &job->error);
    if (status == PERCEPT_OK)
        status = percept_find_place(job, map->model, index, give_descriptors, map, &query->view, 1, &options, found);
    percept_place_index_destroy(index);
    return status;
}
