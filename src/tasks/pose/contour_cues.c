/* The cues from a hypothesis's contours and creases: whether the frame has edges there, and what lies just beyond. */
#include "tasks/pose/correspondence.h"
#include "tasks/pose/hypothesis.h"

static const double PARALLEL_COSINE = 0.9;

typedef struct {
    double seen, depth_edges, colour_edges, colour_missing, any_edges, chance_edges;
    double falls_away, continues, continues_far, continues_unmarked, falls_short;
    double uu, uv, vv;                                            /* the moments of the directions that have edges */
    int inside[CONTOUR_POINTS], outside[CONTOUR_POINTS], sampled; /* colour bins */
} contour_tally;

typedef struct {
    search_lines lines;
    line_edges depth, colour, chance; /* the last lie clear of the contour */
} contour_edges;

static vec3 pixel_point(const search_frame *frame, ptrdiff_t at)
{
    return view_point(&frame->view, (int)(at % frame->view.width), (int)(at / frame->view.width));
}

/* Whether the measured surface at one pixel goes on, unbroken, to another. */
static bool continues_to(const search_frame *frame, ptrdiff_t from, ptrdiff_t to, double tolerance)
{
    vec3 one = search_frame_normal(frame, from), other = search_frame_normal(frame, to);
    return search_frame_cosine(frame, from, to) > PARALLEL_COSINE &&
           fabs(vec3_dot(vec3_step(one, 1, other), vec3_subtract(pixel_point(frame, to), pixel_point(frame, from)))) <
               tolerance;
}

static void tally_point(const search_frame *frame, const contour_edges *edges, int line, int reach, double tolerance,
                        contour_tally *tally)
{
    const search_lines *lines = &edges->lines;
    int beyond = reach + frame->edge_reach, inside = line_pixel(frame, lines, line, -frame->edge_reach - 1),
        outside = line_pixel(frame, lines, line, beyond);
    float z = lines->points.point[2][line], z_inside = frame->view.z[inside], z_outside = frame->view.z[outside],
          du = lines->du[line], dv = lines->dv[line];
    double depth = edges->depth.strength[line] * (1 - pow(edges->depth.offset[line] / (MAX(reach, 2) + 2.5), 2)),
           colour = edges->colour.strength[line], any = MAX(depth, colour);
    bool continues = depth == 0 && continues_to(frame, inside, outside, tolerance);
    tally->seen++;
    tally->depth_edges += depth;
    tally->colour_edges += colour;
    tally->colour_missing += colour == 0;
    tally->any_edges += any;
    tally->falls_away += z_outside == 0 ? 0.5 : CLAMP((z_outside - z) / tolerance, 0, 1);
    tally->falls_short += z_inside > z + tolerance;
    tally->continues += continues;
    tally->continues_unmarked += continues && colour < 0.2;
    tally->continues_far +=
        continues && continues_to(frame, outside, line_pixel(frame, lines, line, 2 * beyond), tolerance);
    tally->uu += any * du * du;
    tally->uv += any * du * dv;
    tally->vv += any * dv * dv;
    if (!frame->colours)
        return;
    tally->chance_edges += edges->chance.strength[line];
    tally->inside[tally->sampled] = colour_bin(frame->colours[line_pixel(frame, lines, line, -reach - 1)]);
    tally->outside[tally->sampled++] = colour_bin(frame->colours[line_pixel(frame, lines, line, reach + 2)]);
}

/* How well the colours on the two sides of the contour are told apart by their histograms. */
static void compare_sides(const pose_workspace *workspace, const contour_tally *tally, float *cues)
{
    float around[COLOUR_BINS] = {0}, share = 1 / (float)MAX(tally->sampled, 1);
    for (int i = 0; i < tally->sampled; i++)
        around[tally->outside[i]] += share;
    for (int i = 0; i < tally->sampled; i++) {
        int inside = tally->inside[i], outside = tally->outside[i];
        cues[CUE_OWN_COLOUR_OUTSIDE] +=
            share * workspace->own_colours[outside] / (workspace->own_colours[outside] + around[outside]);
        cues[CUE_OTHER_COLOUR_INSIDE] +=
            share * around[inside] / (workspace->own_colours[inside] + around[inside] + 1e-3F);
    }
}

static void measure_creases(const pose_workspace *workspace, int reach, double tolerance, pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    search_lines lines;
    line_edges edges;
    project_points(frame, workspace->object->templates, &hypothesis->pose, TEMPLATE_CREASES, CREASE_POINTS, reach + 2,
                   &lines.points);
    make_search_lines(frame, 2 * tolerance, &lines);
    find_colour_edges(frame, &lines, 0, reach, &edges);
    const view_template *view = lines.points.view;
    double found = 0, missing = 0, seen_count = 2;
    for (int i = 0; i < lines.points.listed; i++) {
        found += sqrtf(edges.strength[i]);
        missing += lines.points.seen[i] && edges.strength[i] == 0;
        seen_count += lines.points.seen[i];
    }
    hypothesis->cues[CUE_CREASE_EDGES] = (float)(found / seen_count * sqrtf(view->crease_share));
    hypothesis->cues[CUE_CREASE_EDGES_MISSING] = (float)(missing / seen_count * sqrtf(view->crease_share));
}

void measure_contour_cues(const pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    const search_frame *frame = workspace->frame;
    double z = hypothesis->pose.origin.z, tolerance = inlier_tolerance(frame, z);
    int reach = frame->is_thin ? 1 : pixels_for(frame, EDGE_TOLERANCE, z, 2); /* short of the next bar */
    contour_tally tally = {0};
    contour_edges edges;
    projections *all = &edges.lines.points;
    project_points(frame, workspace->object->templates, &hypothesis->pose, TEMPLATE_CONTOUR, CONTOUR_POINTS,
                   3 * reach + 2 * frame->edge_reach + 2, all);
    make_search_lines(frame, 2 * tolerance, &edges.lines);
    find_depth_edges(frame, &edges.lines, MAX(reach + 1, 3), 3 * tolerance, &edges.depth);
    find_colour_edges(frame, &edges.lines, 0, reach, &edges.colour);
    find_colour_edges(frame, &edges.lines, 2 * reach + 1, reach, &edges.chance);
    for (int i = 0; i < all->listed; i++) {
        if (all->seen[i])
            tally_point(frame, &edges, i, reach, tolerance, &tally);
    }
    float *cues = hypothesis->cues;
    double each = 1 / (tally.seen + 2), points = MAX(all->listed, 1);
    cues[CUE_CONTOUR_SEEN] = (float)(tally.seen / points);
    cues[CUE_DEPTH_EDGES] = (float)(each * tally.depth_edges);
    cues[CUE_ANY_EDGES] = (float)(each * tally.any_edges);
    cues[CUE_FALLS_AWAY] = (float)(each * tally.falls_away);
    cues[CUE_FALLS_SHORT] = (float)sqrt(each * tally.falls_short);
    cues[CUE_CONTINUES] = (float)sqrt(each * tally.continues);
    cues[CUE_CONTINUES_FAR] = (float)sqrt(each * tally.continues_far);
    cues[CUE_CONTINUES_UNMARKED] = (float)sqrt(each * tally.continues_unmarked);
    cues[CUE_EDGE_SPREAD] = (float)((tally.uu + tally.vv - hypot(tally.uu - tally.vv, 2 * tally.uv)) / points);
    cues[CUE_CREASE_SHARE] = all->view->crease_share;
    if (!frame->colours)
        return;
    cues[CUE_HAS_IMAGE] = 1;
    cues[CUE_COLOUR_EDGES] = (float)(each * tally.colour_edges);
    cues[CUE_COLOUR_EDGES_MISSING] = (float)sqrt(each * tally.colour_missing);
    cues[CUE_CHANCE_COLOUR_EDGES] = (float)(each * tally.chance_edges);
    compare_sides(workspace, &tally, cues);
    measure_creases(workspace, MAX(reach - 1, 2), tolerance, hypothesis);
}
