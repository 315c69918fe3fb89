#include "tasks/pick/parts.h"

#include "tasks/pose/object.h"

static const double BURIED_SHARE = 0.25; /* such a part is left for last, whatever its grasp's priority */

percept_status parts_label(percept_job *job, const percept_object *object, const percept_frame *frame,
                           const percept_instances *poses, instance_map *map)
{
    size_t pixels = (size_t)frame->depth.width * frame->depth.height;
    *map = (instance_map){frame->depth.width,
                          frame->depth.height,
                          job_zeroed(job, pixels, sizeof *map->numbers),
                          job_alloc(job, poses->count, sizeof *map->instances),
                          poses->count,
                          .pixel_size = 1};
    if (!map->numbers || !map->instances)
        return job_failure(job);
    for (int i = 0; i < poses->count; i++) {
        percept_mask mask;
        TRY(percept_instances_mask(job, object, frame, &(percept_instances){&poses->instances[i], .count = 1}, &mask));
        for (size_t at = 0; at < pixels; at++)
            map->numbers[at] = map->numbers[at] ? map->numbers[at] : (uint16_t)(mask.selected[at] * (i + 1));
        map->instances[i].score = CLAMP(poses->instances[i].score, 0, 1);
        job_release(job, mask.selected);
    }
    instances_measure(map);
    return PERCEPT_OK;
}

percept_status parts_search(grasp_planner *planner, const percept_pick_options *options, const percept_instances *poses)
{
    const percept_object *object = options->object;
    planner->has_meshes = true;
    TRY(targets_measure(planner, 0));
    for (grasp_target *target = planner->targets; target < planner->targets + planner->target_count; target++) {
        const percept_instance *pose = &poses->instances[target->number - 1];
        target->surface = &object->fine;
        target->surface_pose = rigid_from_pose(&pose->in_camera);
        target->surface_pose.origin = rigid_apply(&target->surface_pose, object->centre);
        target->centre = rigid_apply(&target->surface_pose, object->principal.origin);
        target->is_doubtful = pose->ambiguous || pose->covered > BURIED_SHARE;
    }
    if (!options->taught_count)
        return search_targets(planner, false);
    /* By falling priority, so that the list can fill before the rest are swept. */
    double priority = INFINITY;
    while (priority > -INFINITY) {
        double next = -INFINITY;
        int sure = 0;
        for (const percept_taught_grasp *grasp = options->taught; grasp < options->taught + options->taught_count;
             grasp++) {
            next = grasp->priority < priority ? MAX(next, grasp->priority) : next;
            if (grasp->priority == priority)
                TRY(taught_search(planner, object, grasp));
        }
        for (const grasp_target *target = planner->targets; target < planner->targets + planner->target_count; target++)
            sure += target->is_doubtful
                        ? 0
                        : MIN(target->kept, options->grasp.per_object ? options->grasp.per_object : target->kept);
        if (sure >= options->grasp.count)
            break;
        priority = next;
    }
    return PERCEPT_OK;
}
