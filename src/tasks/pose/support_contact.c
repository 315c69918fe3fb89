#include "tasks/pose/hypothesis.h"

#include "core/common.h"

enum { TAPS = 6 };

static int plane_around(const pose_workspace *workspace, vec3 centre)
{
    const search_frame *frame = workspace->frame;
    int votes[MAX_PLANES + 1] = {0}, best = frame->masked ? frame->plane_count : 0;
    double step = workspace->object->radius / TAPS;
    for (int j = -TAPS; j <= TAPS && !frame->masked; j += 2) {
        for (int i = -TAPS; i <= TAPS; i += 2) {
            ptrdiff_t at = view_pixel(&frame->view, (vec3){centre.x + i * step, centre.y + j * step, centre.z});
            int number = at < 0 ? 0 : frame->plane_of[at];
            if (number && fabs(height_above(&frame->planes[number], centre)) < workspace->object->diameter)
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

support_contact support_contact_of(const pose_workspace *workspace, const rigid *pose)
{
    int number = plane_around(workspace, pose->origin);
    if (number == 0)
        return (support_contact){.lowest = -INFINITY};
    const point_cloud *sparse = &workspace->object->sparse;
    support_contact contact = {workspace->frame->planes[number], .lowest = INFINITY};
    double centre = height_above(&contact.plane, pose->origin), tolerance = inlier_tolerance(workspace, pose->origin.z);
    vec3 up = rigid_rotate_back(pose, contact.plane.normal);
    for (const surfel *item = sparse->surfels; item < sparse->surfels + sparse->count; item++) {
        double height = centre + vec3_dot(up, item->point);
        contact.lowest = MIN(contact.lowest, height);
        if (height < -2 * tolerance &&
            is_solid_above(workspace->frame, number, rigid_apply(pose, item->point), tolerance))
            contact.penetration += 1.0 / sparse->count;
    }
    return contact;
}
