/* The highest keyframe id that each map's name has given out. It outlives the map, so that whatever takes the name
 * later, be it an old export, a backup or an empty map, gives no id out again. */
#ifndef STORE_MAPS_USED_IDS_H
#define STORE_MAPS_USED_IDS_H

#include "store/folder.h"

#include <stdint.h>

/* Of the map that has this name now, and of all that had it before. */
percept_status used_ids_last(const state_folder *folder, const char *name, int64_t *id, percept_error *error);

/* To be called before a map's file goes. It needs no free space. */
percept_status used_ids_remember(const state_folder *folder, const char *name, percept_error *error);

#endif
