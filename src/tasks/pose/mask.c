#include "tasks/pose/object.h"

#include "scene/scene.h"

percept_status percept_instances_mask(percept_job *job, const percept_object *object, const percept_frame *frame,
                                      const percept_instances *found, percept_mask *mask)
{
    int width = frame->depth.width, height = frame->depth.height, hint = -1;
    uint8_t *selected = job_zeroed(job, width, height);
    if (!selected)
        return job_failure(job);
    const percept_scene *scene;
    TRY(scene_of(job, frame, SCENE_POINTS, &scene));
    *mask = (percept_mask){width, height, selected};
    double max_distance = MAX(MASK_DISTANCE * object->diameter, MIN_MASK_DISTANCE);
    for (int i = 0; i < found->count; i++) {
        rigid pose = rigid_from_pose(&found->instances[i].in_camera);
        vec3 centre = rigid_apply(&pose, object->centre), point;
        for (int v = 0; v < height; v++) {
            for (int u = 0; u < width; u++) {
                size_t at = (size_t)v * width + u;
                if (fabs(scene->view.z[at] - centre.z) > object->radius + max_distance ||
                    !view_sample(&scene->view, u, v, &point))
                    continue;
                point = rigid_rotate_back(&pose, vec3_subtract(point, centre));
                if (vec3_length(point) < object->radius + max_distance)
                    selected[at] |= (hint = kd_tree_nearest(&object->fine, point, NULL, max_distance, hint)) >= 0;
            }
        }
        TRY(job_check(job));
    }
    return PERCEPT_OK;
}
