/* A score from a few points of the nearest template, for choosing which hypotheses are worth more work. */
#include "tasks/pose/correspondence.h"
#include "tasks/pose/hypothesis.h"

enum { ROUGH_POINTS = 32, ROUGH_CONTOUR_POINTS = 16, POINTS = 112, CONTOUR = 56 };
static const double ROUGH_TOLERANCE = 0.04, ROUGH_EDGE_TOLERANCE = 0.06; /* diameters */
static const double VIOLATION_PENALTY = 1.5, ROUGH_VIOLATION_PENALTY = 0.6, ON_PLANE_CREDIT = 0.3;
static const double CONTOUR_SHARE = 0.45, CONTINUATION_PENALTY = 0.6, COLOUR_CREDIT = 0.8;

static double score_surface(const pose_workspace *workspace, const view_template *view, bool is_rough, double tolerance,
                            pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    int count = MIN(is_rough ? ROUGH_POINTS : POINTS, view->surface_count);
    double sum = 0, u = 0, v = 0, inliers = 0;
    projection seen;
    for (int i = 0; i < count; i++) {
        if (!project_point(frame, &hypothesis->pose, &view->surface[i], 0, &seen) || frame->view.z[seen.at] == 0)
            continue;
        double incidence = MAX(-vec3_dot(seen.normal, seen.point) / seen.point.z, MIN_INCIDENCE_COSINE);
        double behind = (frame->view.z[seen.at] - seen.point.z) * incidence / tolerance;
        if (behind > 1 && is_rough && frame->is_thin)
            continue; /* a rough pose puts a grate's bars in its gaps */
        if (behind > 1) {
            sum -= (is_rough ? ROUGH_VIOLATION_PENALTY : VIOLATION_PENALTY) * MIN(behind - 1, 1);
        } else if (behind > -1 && !(frame->flags[seen.at] & PIXEL_CLAIMED)) {
            double cosine = MAX(vec3_dot(search_frame_normal(frame, seen.at), seen.normal), 0);
            sum += (1 - behind * behind) * cosine * cosine *
                   (frame->flags[seen.at] & PIXEL_CANDIDATE ? 1 : ON_PLANE_CREDIT);
            u += seen.u;
            v += seen.v;
            inliers++;
        }
    }
    hypothesis->centre = inliers > 0 ? (int)(v / inliers) * frame->view.width + (int)(u / inliers) : 0;
    return inliers > 0 ? sum / count : -1;
}

static double score_contour(const pose_workspace *workspace, const view_template *view, bool is_rough, double tolerance,
                            const rigid *pose)
{
    const search_frame *frame = workspace->frame;
    int count = MIN(is_rough ? ROUGH_CONTOUR_POINTS : CONTOUR, view->contour_count);
    int reach = pixels_for(frame, is_rough ? ROUGH_EDGE_TOLERANCE : EDGE_TOLERANCE, pose->origin.z, 2),
        beyond = reach + frame->edge_reach;
    double sum = 0;
    projection seen;
    for (int i = 0; i < count; i++) {
        if (!project_point(frame, pose, &view->contour[i], beyond + 2, &seen))
            continue;
        search_line line = line_through(&seen);
        float offset;
        if (is_contour_hidden(frame, &line, seen.point.z, 2 * tolerance))
            continue;
        if (find_depth_edge(frame, &line, reach, seen.point.z, 3 * tolerance, &offset)) {
            sum += 1 - pow(offset / (reach + 1.5), 2);
            continue;
        }
        double colour = frame->colour_edges && !is_rough ? find_colour_edge(frame, &line, reach, &offset) : 0;
        ptrdiff_t inside = line_pixel(frame, &line, -frame->edge_reach), outside = line_pixel(frame, &line, beyond);
        bool continues = (frame->flags[outside] & PIXEL_CANDIDATE) &&
                         fabs(frame->view.z[outside] - seen.point.z) < 2 * tolerance &&
                         vec3_dot(search_frame_normal(frame, inside), search_frame_normal(frame, outside)) > 0.9;
        sum += COLOUR_CREDIT * colour - CONTINUATION_PENALTY * continues * (1 - colour);
    }
    return sum / MAX(count, 1);
}

void hypothesis_coarse_score(const pose_workspace *workspace, bool is_rough, pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    const view_template *view = template_for(workspace->object->templates, &hypothesis->pose);
    double tolerance =
        inlier_tolerance(frame, hypothesis->pose.origin.z) + is_rough * ROUGH_TOLERANCE * frame->diameter;
    hypothesis->fit = (1 - CONTOUR_SHARE) * score_surface(workspace, view, is_rough, tolerance, hypothesis);
    if (hypothesis->fit > 0)
        hypothesis->fit += CONTOUR_SHARE * score_contour(workspace, view, is_rough, tolerance, &hypothesis->pose);
}
