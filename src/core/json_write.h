/* Building JSON. cJSON drops an item in silence when memory runs out, so allocation failures are noted by thread, and
 * a document that might have a hole in it is never sent or saved. */
#ifndef CORE_JSON_WRITE_H
#define CORE_JSON_WRITE_H

#include "core/arena.h"

#include <cJSON.h>
#include <percept/frame.h>

/* Once, before any thread uses cJSON. */
void json_watch_allocations(void);
/* On the thread that builds a document: before it starts, and when it is done. */
void json_begin(void);
bool json_is_whole(void);

/* Without white space. Takes over `json`, and fails if it may have a hole. */
percept_status json_print(memory_arena *arena, cJSON *json, const char **text, percept_error *error);

/* These add to an object or, with a NULL key, to an array. Numbers are rounded to `decimals`. */
cJSON *json_add(cJSON *parent, const char *key, cJSON *item);
void json_add_rounded(cJSON *parent, const char *key, double value, int decimals);
void json_add_numbers(cJSON *parent, const char *key, const double *values, int count, int decimals);
void json_add_point(cJSON *parent, const char *key, percept_vector point);
/* u, v, width, height */
void json_add_box(cJSON *parent, const char *key, percept_box box);
/* Adds `position` and `orientation`. */
void json_add_pose(cJSON *object, const percept_pose *pose, int decimals);

enum { PIXEL_DECIMALS = 2, SCORE_DECIMALS = 4, METRIC_DECIMALS = 6, STORED_DECIMALS = 12 };

#endif
