#ifndef TASKS_POSE_BOP_SYMMETRIES_H
#define TASKS_POSE_BOP_SYMMETRIES_H

#include <cJSON.h>
#include <percept/pose.h>

/* Reads one object's entry of BOP's models_info.json, whose lengths are `unit` metres each. */
percept_status bop_symmetries_read(const cJSON *entry, double unit, percept_symmetries *symmetries,
                                   percept_error *error);

/* The reverse. No symmetries give JSON's null. */
cJSON *bop_symmetries_describe(const percept_symmetries *symmetries, double unit);

#endif
