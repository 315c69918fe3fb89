#ifndef TASKS_SEGMENT_OBJECT_SEGMENTS_H
#define TASKS_SEGMENT_OBJECT_SEGMENTS_H

#include "model/instances.h"

#include <percept/segment.h>

/* Lists the instances' parts inside a roi, which may be absent, as segments. Uses the map up. */
percept_status object_segments_list(percept_job *job, instance_map *map, percept_box roi, int min_area,
                                    percept_segments *found);

#endif
