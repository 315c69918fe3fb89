/* The cues from how a hypothesis stands on the plane that has most pixels around it. */
#include "tasks/pose/hypothesis.h"

enum { TAPS = 8 };
static const double MAX_CLEARANCE = 0.2; /* diameters; anything higher lies on other things */

static int plane_around(const pose_workspace *workspace, vec3 centre)
{
    const search_frame *frame = workspace->frame;
    int votes[MAX_PLANES + 1] = {0}, best = 0;
    double step = 1.3 * workspace->object->radius / TAPS;
    for (int j = -TAPS; j <= TAPS; j += 2) {
        for (int i = -TAPS; i <= TAPS; i += 2) {
            ptrdiff_t at = view_pixel(&frame->view, (vec3){centre.x + i * step, centre.y + j * step, centre.z});
            int number = at < 0 ? 0 : frame->plane_of[at];
            if (number && fabs(height_above(&frame->planes[number], centre)) < frame->diameter)
                best = ++votes[number] > votes[best] ? number : best;
        }
    }
    return best;
}

/* Whether a point below a plane penetrates it. The table is taken to continue behind objects, and other planes are not.
 */
static bool is_solid_above(const search_frame *frame, int number, vec3 point, double tolerance)
{
    vec3 surface = vec3_step(point, -height_above(&frame->planes[number], point), frame->planes[number].normal);
    ptrdiff_t at = view_pixel(&frame->view, surface);
    if (number == 1 && frame->has_table)
        return view_visibility(&frame->view, surface, 3 * tolerance) != SPACE_FREE;
    return at >= 0 && frame->plane_of[at] == number;
}

void measure_support_cues(const pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    const point_cloud *sparse = &workspace->object->sparse;
    const rigid *pose = &hypothesis->pose;
    int number = plane_around(workspace, pose->origin), inside = 0;
    const plane *support = &frame->planes[number];
    double centre = height_above(support, pose->origin), tolerance = inlier_tolerance(frame, pose->origin.z),
           lowest = MAX_CLEARANCE * frame->diameter;
    vec3 up = rigid_rotate_back(pose, support->normal);
    for (const surfel *item = sparse->surfels; number && item < sparse->surfels + sparse->count; item++) {
        double height = centre + vec3_dot(up, item->point);
        lowest = MIN(lowest, height);
        inside += height < -2 * tolerance && is_solid_above(frame, number, rigid_apply(pose, item->point), tolerance);
    }
    hypothesis->cues[CUE_PENETRATION] = (float)sqrt((double)inside / sparse->count);
    hypothesis->cues[CUE_CLEARANCE] = (float)(MAX(lowest, 0) / (MAX_CLEARANCE * frame->diameter));
}
