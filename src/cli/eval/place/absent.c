#include "cli/eval/place/memory_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ABSENT_TRIAL_NAME(constant, name) name,
static const char *const names[] = {ABSENT_TRIALS(ABSENT_TRIAL_NAME)};

/* Leaves `wanted` of the mapped keyframes, drawn evenly by Knuth's selection sampling. */
static void keep_sample(memory_map *map, size_t wanted, uint64_t seed)
{
    size_t left = 0;
    for (size_t i = 0; i < map->count; i++)
        left += map->is_mapped[i];
    for (size_t i = 0; left > 0; i++) {
        if (map->is_mapped[i])
            wanted -= map->is_mapped[i] = random_next(&seed) % left-- < wanted;
    }
}

percept_status absent_ask(percept_job *job, memory_map *map, const place_query *query, absent_trial trial,
                          int64_t truth, absent_tally *tally)
{
    static const size_t sizes[ABSENT_TRIAL_COUNT] = {[ABSENT_ONE] = 1, [ABSENT_FOUR] = 4, [ABSENT_TWENTY] = 20};
    int gap = ((const place_eval_options *)map->call->options)->gap;
    percept_place_options options = percept_place_defaults;
    percept_places found;
    if (trial == ABSENT_WHILE_MAPPING) {
        options.exclude_recent = gap;
    } else if (trial != ABSENT_ELSEWHERE) {
        for (size_t i = 0; i < map->count; i++)
            map->is_mapped[i] = llabs((int64_t)i - truth) > gap;
    }
    if (sizes[trial] > 0)
        keep_sample(map, sizes[trial], tally->queries[trial]);
    TRY(memory_map_ask(job, map, query, options, &found));
    memset(map->is_mapped, true, map->count);
    tally->queries[trial] += found.count > 0;
    if (found.verdict == PERCEPT_PLACE_MATCHED) {
        tally->matches[trial]++;
        printf("%s: %s matches %s\n", names[trial], query->name, map->keyframes[found.candidates[0].id].name);
    }
    return PERCEPT_OK;
}

void absent_print(const absent_tally *tally)
{
    for (int trial = 0; trial < ABSENT_TRIAL_COUNT; trial++) {
        if (tally->queries[trial] > 0)
            printf("%-36s %zu of %zu match\n", names[trial], tally->matches[trial], tally->queries[trial]);
    }
}
