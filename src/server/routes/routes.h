/* Each file of this folder holds one table of routes, with their options and handlers. */
#ifndef SERVER_ROUTES_H
#define SERVER_ROUTES_H

#include "server/request.h"

extern const route grasp_routes[], pick_routes[], affordance_routes[], segment_routes[], pose_routes[],
    collision_routes[], object_routes[], place_routes[], keyframe_routes[], map_routes[], camera_routes[],
    gripper_routes[], result_routes[], operating_routes[], web_routes[];

/* All of the tables. Ends with NULL. */
extern const route *const route_tables[];

/* Sets the request's route and names. If the path exists under other methods only, lists them in `allowed`. */
percept_status router_find(request *req, const char *method, const char *path, char *allowed, size_t allowed_size,
                           percept_error *error);

/* paging.c: for paged collections. */
typedef struct {
    int limit;
    const char *after;
} paging_options;
extern const route_options paging_table;

/* `last` is the page's last item, or NULL if no page follows. */
void paging_add_next(cJSON *json, const char *path, const paging_options *page, const char *last);

/* openapi.c */
percept_status handle_openapi(request *req);

#endif
