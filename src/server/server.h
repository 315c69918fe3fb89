/* What the daemon's parts share. main.c starts and stops them in order. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "server/catalogue.h"
#include "server/http/viewers.h"
#include "store/maps/registry.h"
#include "store/resources/objects.h"
#include "store/state.h"

/* Each has its own queue and threads, so that slow work of one kind never holds up another. */
typedef enum {
    LANE_LOOP,  /* answered at once on the loop thread: no decoding, computing or disk */
    LANE_WRITE, /* the one thread that writes to SQLite; its work is never abandoned */
    LANE_READ,  /* stored data and pictures */
    LANE_FILES, /* meshes, exports and imports, which may take minutes */
    LANE_GRASP, /* from here on, a task each */
    LANE_PLACE,
    LANE_SEGMENT,
    LANE_POSE,
    LANE_AFFORDANCE,
    LANE_COLLISION,
    LANE_PICK,
    LANE_COUNT,
} lane_id;

/* By lane_id. Ends with NULL. */
extern const char *const lane_names[];

typedef struct {
    server_config config;
    percept_resources resources;
    model_catalogue *catalogue; /* for the loop thread; a request has its own reference */
    state_store *state;
    object_cache *objects;
    map_registry *maps;
    result_history *history;
    viewer_set viewers;
    struct server_metrics *metrics;
    struct work_lanes *lanes;
    bool is_stopping;
} server;

#endif
