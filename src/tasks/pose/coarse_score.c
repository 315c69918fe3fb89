/* A score from a few points of the nearest template, for choosing which hypotheses are worth more work. */
#include "tasks/pose/correspondence.h"
#include "tasks/pose/hypothesis.h"

enum { ROUGH_POINTS = 32, ROUGH_CONTOUR_POINTS = 16, POINTS = 112, CONTOUR = 56 };
static const double ROUGH_TOLERANCE = 0.04, ROUGH_EDGE_TOLERANCE = 0.06; /* diameters */
static const float VIOLATION_PENALTY = 1.5F, ROUGH_VIOLATION_PENALTY = 0.6F, ON_PLANE_CREDIT = 0.3F;
static const double CONTOUR_SHARE = 0.45, CONTINUATION_PENALTY = 0.6, COLOUR_CREDIT = 0.8;

VECTORISED static double score_surface(const pose_workspace *workspace, bool is_rough, float tolerance,
                                       pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    projections all;
    surface_samples samples;
    project_points(frame, workspace->object->templates, &hypothesis->pose, TEMPLATE_SURFACE,
                   is_rough ? ROUGH_POINTS : POINTS, 0, &all);
    sample_surface(frame, &all, &samples);
    /* A rough pose puts a grate's bars in its gaps. */
    float penalty = !is_rough ? VIOLATION_PENALTY : frame->is_thin ? 0 : ROUGH_VIOLATION_PENALTY;
    float inliers[POINTS], credits[POINTS], measured[POINTS], violations[POINTS];
    for (int i = 0; i < all.count; i++) {
        vec3f point = VEC3F_AT(all.point, i);
        float incidence = -vec3f_dot(VEC3F_AT(all.normal, i), point) / MAX(point.z, 1e-6F),
              cosine = MAX(samples.cosine[i], 0);
        float behind = (samples.z[i] - point.z) * MAX(incidence, (float)MIN_INCIDENCE_COSINE) * (1 / tolerance);
        measured[i] = (float)(samples.z[i] > 0);
        inliers[i] = (float)((samples.z[i] > 0) & (fabsf(behind) < 1) & !(samples.flags[i] & PIXEL_CLAIMED));
        credits[i] =
            (1 - behind * behind) * cosine * cosine * (samples.flags[i] & PIXEL_CANDIDATE ? 1 : ON_PLANE_CREDIT);
        violations[i] = CLAMP(behind - 1, 0, 1);
    }
    float count = vector_dot(inliers, inliers, all.count);
    hypothesis->centre = 0;
    if (count == 0)
        return -1;
    hypothesis->centre = (int)(vector_dot(inliers, all.v, all.count) / count - 0.5F) * frame->view.width +
                         (int)(vector_dot(inliers, all.u, all.count) / count - 0.5F);
    return (vector_dot(inliers, credits, all.count) - penalty * vector_dot(measured, violations, all.count)) /
           (float)all.listed;
}

static double score_contour(const pose_workspace *workspace, bool is_rough, double tolerance, const rigid *pose)
{
    const search_frame *frame = workspace->frame;
    int reach = pixels_for(frame, is_rough ? ROUGH_EDGE_TOLERANCE : EDGE_TOLERANCE, pose->origin.z, 2),
        beyond = reach + frame->edge_reach;
    search_lines lines;
    line_edges depth, colours;
    project_points(frame, workspace->object->templates, pose, TEMPLATE_CONTOUR,
                   is_rough ? ROUGH_CONTOUR_POINTS : CONTOUR, beyond + 2, &lines.points);
    make_search_lines(frame, 2 * tolerance, &lines);
    find_depth_edges(frame, &lines, reach, 3 * tolerance, &depth);
    if (!is_rough)
        find_colour_edges(frame, &lines, 0, reach, &colours);
    double sum = 0, per_reach = 1 / (reach + 1.5);
    for (int i = 0; i < lines.points.listed; i++) {
        double colour = is_rough ? 0 : colours.strength[i], offset = depth.offset[i] * per_reach;
        int inside = line_pixel(frame, &lines, i, -frame->edge_reach), outside = line_pixel(frame, &lines, i, beyond);
        bool continues = lines.points.seen[i] & ((frame->flags[outside] & PIXEL_CANDIDATE) != 0) &
                         (fabsf(frame->view.z[outside] - lines.points.point[2][i]) < 2 * tolerance) &
                         (search_frame_cosine(frame, inside, outside) > 0.9);
        sum += depth.strength[i] * (1 - offset * offset) +
               (1 - depth.strength[i]) * (COLOUR_CREDIT * colour - CONTINUATION_PENALTY * continues * (1 - colour));
    }
    return sum / MAX(lines.points.listed, 1);
}

void hypothesis_coarse_score(const pose_workspace *workspace, bool is_rough, pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    double tolerance =
        inlier_tolerance(frame, hypothesis->pose.origin.z) + is_rough * ROUGH_TOLERANCE * frame->diameter;
    hypothesis->fit = (1 - CONTOUR_SHARE) * score_surface(workspace, is_rough, (float)tolerance, hypothesis);
    if (hypothesis->fit > 0)
        hypothesis->fit += CONTOUR_SHARE * score_contour(workspace, is_rough, tolerance, &hypothesis->pose);
}
