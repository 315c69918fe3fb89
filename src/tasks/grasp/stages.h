/* The stages of percept_find_grasps: the network's maps, rectangles from them, and metric grasps from those. */
#ifndef TASKS_GRASP_STAGES_H
#define TASKS_GRASP_STAGES_H

#include "scene/height_map.h"
#include "tasks/grasp/local_cloud.h"
#include "tasks/grasp/planner.h"

typedef struct {
    int columns, rows, bins;
    const float *quality, *jaw; /* one value a cell */
    const float *angle, *width; /* `bins` values a cell */
    percept_box area;           /* of the frame; the maps start at its corner and may reach past its far edges */
    double input_pixel;         /* frame pixels per pixel of the network's input */
    percept_box region;         /* where rectangles may be centred */
    double cell;                /* frame pixels per cell */
    bool is_partial;
} grasp_maps;

/* maps.c. Unless `wanted` is empty, the maps may leave out what is far from that box. */
percept_status grasp_maps_compute(percept_job *job, const percept_grasp_model *model, const percept_frame *frame,
                                  percept_box whole, percept_box wanted, grasp_maps *maps);

/* height_image.c: a picture of height above the table, for a network that takes only colour and a frame with none. */
percept_status grasp_height_image(percept_job *job, const height_map *surface, percept_image *image);

/* rectangles.c: up to `limit` distinct rectangles, best first, each with its region of the quality map as its instance.
 * Counts those outside the mask as rejected. */
percept_status grasp_rectangles(percept_job *job, const grasp_maps *maps, const percept_mask *mask, double min_quality,
                                int limit, percept_grasps *found);

/* A further test of each grasp that fits: a factor of up to 1 on its quality, or 0 to drop it. Only a
 * rectangle's first fit counts as a rejection, and only if no other succeeds. */
typedef struct {
    double (*score)(void *context, const percept_grasp *grasp, const local_cloud *cloud, const finger_fit *fit);
    void (*count_rejection)(void *context, const local_cloud *cloud, const finger_fit *fit);
    void *context;
} grasp_filter;

/* metric.c: keeps the best rectangles that the gripper fits, with their metric fields, and counts the others. */
percept_status grasp_measure(percept_job *job, const percept_frame *frame, const percept_grasp_options *options,
                             const grasp_filter *filter, percept_grasps *found);

/* Sets the metric fields. */
void grasp_place(const local_cloud *cloud, const finger_fit *fit, percept_grasp *grasp);

/* grasp.c. Finds the planner's instances and targets. */
percept_status grasp_find_objects(grasp_planner *planner);
/* Fills the planner's list from the network, whose `filter` may be NULL, and if `is_geometric` from the search too. */
percept_status grasp_search(grasp_planner *planner, const percept_grasp_model *model, const grasp_filter *filter,
                            bool is_geometric);
/* Offers a rectangle whose fingers are fitted, if the frame has depth. */
void grasp_offer_rectangle(grasp_planner *planner, const percept_grasp *rectangle);
/* Ranks the list, and gives it its reason. */
percept_status grasp_conclude(grasp_planner *planner);

#endif
