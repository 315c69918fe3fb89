/* calibration.json, whose ranges let a model folder's network run in int8. docs/reference/executor.md gives the format.
 */
#ifndef MODEL_CALIBRATION_H
#define MODEL_CALIBRATION_H

#include "core/arena.h"
#include "core/digest.h"
#include "nn/nn.h"

#define CALIBRATION_FILE "calibration.json"

enum { CALIBRATION_FORMAT = 1 };

typedef struct {
    char graph_sha256[DIGEST_SIZE];
    nn_calibration calibration;
} calibration_file;

/* A file that does not exist gives PERCEPT_NOT_FOUND. */
percept_status calibration_read(memory_arena *arena, const char *path, calibration_file *file, percept_error *error);

/* The folder's calibration, or NULL if it has none that was made for the graph now in it. */
percept_status calibration_of_folder(memory_arena *arena, const char *folder, const nn_calibration **calibration,
                                     percept_error *error);
bool calibration_exists(const char *folder);

#endif
