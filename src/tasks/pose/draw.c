#include "tasks/pose/draw.h"

#include "core/job.h"
#include "image/regions.h"
#include "tasks/pose/object.h"

enum { SIDE = 256, PIXELS = SIDE * SIDE, MAX_OUTLINE_STROKES = 250, STROKES_EACH = MAX_OUTLINE_STROKES + 3 };
enum { SURE_COLOUR = 0x00ff90, AMBIGUOUS_COLOUR = 0xffb000 };

static void add_line(overlay *drawing, const percept_camera *camera, vec3 from, vec3 to, double thickness,
                     uint32_t colour)
{
    double ends[2][2];
    if (from.z <= 0 || to.z <= 0)
        return;
    percept_camera_project(camera, from, &ends[0][0], &ends[0][1]);
    percept_camera_project(camera, to, &ends[1][0], &ends[1][1]);
    if (isfinite(ends[0][0] + ends[0][1] + ends[1][0] + ends[1][1]))
        overlay_add(drawing, ends[0], ends[1], thickness, colour);
}

/* Renders through a camera that is rotated to look straight at the object, so that it always fills the buffer. */
static percept_status add_outline(percept_job *job, const percept_object *object, const percept_camera *camera,
                                  const rigid *pose, uint32_t colour, depth_buffer *buffer, overlay *drawing)
{
    rigid axes = rigid_along(vec3_unit(pose->origin), (vec3){0}), rotated = {axes.y, axes.z, axes.x, {0, 0, 0}};
    rigid from_camera = rigid_inverse(&rotated), seen = rigid_compose(&from_camera, pose);
    double focal = 0.49 * SIDE * sqrt(MAX(pow(seen.origin.z / object->radius, 2) - 1, 0.3));
    buffer->camera = (percept_camera){focal, focal, SIDE / 2.0, .cy = SIDE / 2.0};
    render_depth(&object->shape, &seen, buffer);
    uint8_t *covered = job_alloc(job, PIXELS, 1);
    if (!covered)
        return job_failure(job);
    for (int i = 0; i < PIXELS; i++)
        covered[i] = buffer->inverse_depth[i] > 0;
    label_picture picture = {SIDE, SIDE, covered};
    label_runs runs;
    label_regions regions;
    TRY(label_runs_find(job, &picture, 0, &runs));
    TRY(label_regions_find(job, &runs, &regions));
    for (int region = 0, room = MAX_OUTLINE_STROKES; region < regions.count && room > 0; region++) {
        const percept_pixel *corners;
        int count;
        TRY(label_outline(job, &picture, regions.regions[region].first, 1, &corners, &count));
        for (int i = 0; i < count && room-- > 0; i++) {
            percept_pixel from = corners[i], to = corners[(i + 1) % count];
            add_line(drawing, camera, rigid_rotate(&rotated, pinhole_ray(&buffer->camera, from.u, from.v)),
                     rigid_rotate(&rotated, pinhole_ray(&buffer->camera, to.u, to.v)), 1.3, colour);
        }
    }
    return PERCEPT_OK;
}

percept_status pose_draw(percept_job *job, const percept_object *object, const percept_frame *frame,
                         const percept_instances *found, overlay *drawing)
{
    static const uint32_t axis_colours[] = {0xff3030, 0x20c020, 0x4070ff};
    TRY(overlay_start(job, frame, STROKES_EACH * found->count, drawing));
    depth_buffer buffer = {.width = SIDE,
                           SIDE,
                           job_alloc(job, PIXELS, sizeof(float)),
                           job_zeroed(job, PIXELS, sizeof(uint32_t)),
                           job_alloc(job, object->shape.vertex_count, sizeof(quad))};
    if (!buffer.inverse_depth || !buffer.triangle || !buffer.projected)
        return job_failure(job);
    for (const percept_instance *instance = found->instances; instance < found->instances + found->count; instance++) {
        rigid pose = rigid_from_pose(&instance->in_camera);
        pose.origin = rigid_apply(&pose, object->centre);
        TRY(add_outline(job, object, &frame->camera, &pose, instance->ambiguous ? AMBIGUOUS_COLOUR : SURE_COLOUR,
                        &buffer, drawing));
        const vec3 axes[] = {pose.x, pose.y, pose.z};
        for (int axis = 0; axis < 3; axis++)
            add_line(drawing, &frame->camera, pose.origin, vec3_step(pose.origin, 0.4 * object->diameter, axes[axis]),
                     2, axis_colours[axis]);
    }
    return PERCEPT_OK;
}
