/* The swept volume as a wire frame: each solid's outline at stations along the path, and rails between their corners.
 */
#include "tasks/collision/draw.h"

#include "tasks/collision/carried.h"

enum { MAX_STEPS = 48, STEPS_PER_OUTLINE = 8, MAX_CORNERS = 16, WHITE = 0xffffff };
static const double NEAREST = 0.01, MAX_OFFSET = 4; /* metres; widths of the picture */

typedef struct {
    overlay *drawing;
    const percept_frame *frame;
    const path_sweep *swept;
    rigid to_camera;
} canvas;

static bool to_pixel(const canvas *on, vec3 point, double pixel[2])
{
    point = rigid_apply(&on->to_camera, point);
    if (point.z < NEAREST || hypot(point.x, point.y) > on->swept->field_radius * point.z)
        return false;
    percept_camera_project(&on->frame->camera, point, &pixel[0], &pixel[1]);
    return hypot(pixel[0], pixel[1]) < MAX_OFFSET * on->frame->depth.width;
}

static void add_line(const canvas *on, vec3 from, vec3 to, double thickness, uint32_t colour)
{
    double ends[2][2];
    if (to_pixel(on, from, ends[0]) && to_pixel(on, to, ends[1]))
        overlay_add(on->drawing, ends[0], ends[1], thickness, colour);
}

/* Those of one end, in order round it, and then those of the other. A mesh is drawn as its bounding cuboid. */
static int corners_of(const solid *shape, const rigid *tool, vec3 corners[MAX_CORNERS])
{
    rigid placed = rigid_compose(tool, &shape->pose);
    int sides = shape->kind == PERCEPT_CYLINDER ? MAX_CORNERS / 2 : 4;
    double scale = sides == 4 ? M_SQRT2 : 1;
    for (int i = 0; i < 2 * sides; i++) {
        double angle = (2 * i + 1) * M_PI / sides;
        corners[i] = rigid_apply(&placed, (vec3){scale * cos(angle) * shape->half.x, scale * sin(angle) * shape->half.y,
                                                 i < sides ? -shape->half.z : shape->half.z});
    }
    return sides;
}

/* With NULL for `last`, there are no rails. With no thickness, there is no outline. */
static void add_station(const canvas *on, const rigid *last, const rigid *tool, double thickness, uint32_t colour)
{
    const sweep *moving = &on->swept->moving;
    for (const solid *shape = moving->solids; shape < moving->solids + moving->solid_count; shape++) {
        vec3 corners[MAX_CORNERS], before[MAX_CORNERS];
        int sides = corners_of(shape, tool, corners);
        if (last)
            corners_of(shape, last, before);
        for (int i = 0; i < 2 * sides; i++) {
            if (last)
                add_line(on, before[i], corners[i], 0.5, colour);
            if (thickness > 0)
                add_line(on, corners[i], corners[i / sides * sides + (i + 1) % sides], thickness, colour);
            if (thickness > 0 && i < sides)
                add_line(on, corners[i], corners[i + sides], thickness, colour);
        }
    }
}

static void add_sweep(const canvas *on, const percept_path_check *found, int steps_per_leg)
{
    const sweep *moving = &on->swept->moving;
    int steps = steps_per_leg * (moving->pose_count - 1);
    double travelled = 0;
    rigid last = moving->path[0];
    for (int step = 1; step <= steps; step++) {
        const rigid *from = &moving->path[(step - 1) / steps_per_leg];
        rigid tool = sweep_interpolate(from, from + 1, ((step - 1) % steps_per_leg + 1.0) / steps_per_leg);
        travelled += vec3_length(vec3_subtract(tool.origin, last.origin));
        bool is_free = travelled <= found->free_until && travelled > 0;
        double outline = step == steps ? 1.5 : step % STEPS_PER_OUTLINE == 0 ? 0.5 : 0;
        add_station(on, &last, &tool, outline, verdict_colour(is_free ? PERCEPT_VERDICT_CLEAR : found->verdict));
        last = tool;
    }
    add_station(on, NULL, moving->path, 1.5, WHITE);
}

percept_status path_draw(percept_job *job, const percept_frame *frame, const percept_path_check *found,
                         overlay *drawing)
{
    const sweep *moving = &found->swept->moving;
    int legs = moving->pose_count - 1, steps_per_leg = MAX(MAX_STEPS / legs, 1), steps = legs * steps_per_leg;
    int per_solid = MAX_CORNERS * (steps + 2 * (steps / STEPS_PER_OUTLINE + 2));
    TRY(overlay_start(job, frame, moving->solid_count * per_solid + 4 * RING_SIDES, drawing));
    rigid camera = frame->camera_pose ? rigid_from_pose(frame->camera_pose) : RIGID_IDENTITY;
    canvas on = {drawing, frame, found->swept, rigid_inverse(&camera)};
    add_sweep(&on, found, steps_per_leg);
    double pixel[2], radius = RING_RADIUS * frame->depth.width;
    if (found->meets_unseen && to_pixel(&on, found->unseen, pixel))
        draw_ring(drawing, pixel, radius, verdict_colour(PERCEPT_VERDICT_UNKNOWN));
    if (!isnan(found->distance) && to_pixel(&on, found->contact, pixel)) {
        draw_ring(drawing, pixel, radius, WHITE);
        draw_ring(drawing, pixel, radius / 8,
                  found->verdict == PERCEPT_VERDICT_UNKNOWN ? WHITE : verdict_colour(found->verdict));
    }
    return PERCEPT_OK;
}
