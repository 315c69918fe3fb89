/* Compares a mesh's colours with the image. Light differs from face to face, a metal lid may be dark in one and bright
 * in the other, and a scan has its own shading baked in. So brightness is correlated only within each face, and hue
 * over all. */
#include "tasks/pose/correspondence.h"
#include "tasks/pose/hypothesis.h"

enum { MIN_POINTS = 12, TURNS = 24, MAX_EQUIVALENTS = 24, FACES = 6 };
/* Deviations that keep plain surfaces from correlating by chance: in levels, and in shares of the channels' sum. */
static const double SHADING_DEVIATION = 12, HUE_DEVIATION = 0.02;
static const float HUE_FLOOR = 20;        /* added to each channel, since dark colours have no sure hue */
static const double MAX_HUE_ERROR = 0.35; /* so that a label which the mesh lacks costs only so much */

/* Of the three channels. The fourth of `model` counts the points. */
typedef struct {
    quad model, image, model_squares, image_squares, products;
} colour_sums;

typedef struct {
    double model, image, both;
} covariance;

typedef struct {
    double correlation, hue_correlation, hue_error;
    double model_deviation, image_deviation, hue_deviation;
} colour_match;

static void add_colours(colour_sums *sums, quad model, quad image)
{
    sums->model += model + (quad){0, 0, 0, 1};
    sums->image += image;
    sums->model_squares += model * model;
    sums->image_squares += image * image;
    sums->products += model * image;
}

static void add_covariance(const colour_sums *sums, double weight, covariance *total)
{
    double count = MAX(sums->model[3], 1);
    for (int k = 0; k < 3; k++) {
        total->model += weight * MAX(sums->model_squares[k] - sums->model[k] * sums->model[k] / count, 0);
        total->image += weight * MAX(sums->image_squares[k] - sums->image[k] * sums->image[k] / count, 0);
        total->both += weight * (sums->products[k] - sums->model[k] * sums->image[k] / count);
    }
}

static double correlation_of(covariance sums, double floor)
{
    return sums.both / sqrt((sums.model + floor * floor) * (sums.image + floor * floor));
}

static quad hue_of(quad colour)
{
    return (colour + (quad){HUE_FLOOR, HUE_FLOOR, HUE_FLOOR}) / (colour[0] + colour[1] + colour[2] + 3 * HUE_FLOOR);
}

static int face_of(const view_template *view, int point)
{
    const float normal[] = {view->normal[0][point], view->normal[1][point], view->normal[2][point]};
    int axis = fabsf(normal[0]) > fabsf(normal[1]) ? 0 : 1;
    axis = fabsf(normal[2]) > fabsf(normal[axis]) ? 2 : axis;
    return 2 * axis + (normal[axis] < 0);
}

static colour_match match_colours(const pose_workspace *workspace, const rigid *pose, int points)
{
    const search_frame *frame = workspace->frame;
    double tolerance = 3 * inlier_tolerance(frame, pose->origin.z), hue_error = 0;
    colour_sums faces[FACES] = {0}, hues = {0};
    projections all;
    project_points(frame, workspace->object->templates, pose, TEMPLATE_SURFACE, points, 0, &all);
    for (int i = 0; i < all.listed; i++) {
        float z = frame->view.z[all.pixel[i]];
        if (!all.seen[i] || (z > 0 && fabsf(z - all.point[2][i]) > tolerance))
            continue;
        const uint8_t *own = all.view->colours[i], *shown = frame->blurred_colours[all.pixel[i]];
        quad model = {own[0], own[1], own[2]}, image = {shown[0], shown[1], shown[2]},
             gap = hue_of(model) - hue_of(image);
        hue_error += MIN(fabsf(gap[0]) + fabsf(gap[1]) + fabsf(gap[2]), MAX_HUE_ERROR);
        add_colours(&faces[face_of(all.view, i)], model, image);
        add_colours(&hues, hue_of(model), hue_of(image));
    }
    double count = hues.model[3];
    if (count < MIN_POINTS)
        return (colour_match){0};
    covariance print = {0}, hue = {0};
    for (int face = 0; face < FACES; face++)
        add_covariance(&faces[face], 1 / (3 * count), &print);
    add_covariance(&hues, 1 / (3 * count), &hue);
    return (colour_match){correlation_of(print, SHADING_DEVIATION),
                          correlation_of(hue, HUE_DEVIATION),
                          hue_error / count,
                          sqrt(print.model),
                          sqrt(print.image),
                          sqrt(hue.model)};
}

static float saturating(double deviation, double half)
{
    return (float)(deviation / (deviation + half));
}

void measure_print_cues(const pose_workspace *workspace, pose_hypothesis *hypothesis)
{
    if (!workspace->frame->colours || !workspace->object->colours)
        return;
    colour_match match = match_colours(workspace, &hypothesis->pose, SURFACE_POINTS);
    float *cues = hypothesis->cues;
    cues[CUE_HAS_COLOURS] = 1;
    cues[CUE_PRINT] = saturating(match.model_deviation, 2 * SHADING_DEVIATION);
    cues[CUE_HUES] = saturating(match.hue_deviation, 2 * HUE_DEVIATION);
    cues[CUE_PRINT_CORRELATION] = (float)MAX(match.correlation, 0);
    cues[CUE_HUE_CORRELATION] = (float)MAX(match.hue_correlation, 0);
    cues[CUE_HUE_ERROR] = (float)sqrt(match.hue_error);
    cues[CUE_UNEXPECTED_PRINT] = MAX(saturating(match.image_deviation, 2 * SHADING_DEVIATION) - cues[CUE_PRINT], 0);
    cues[CUE_STRAY_COLOUR_EDGES] *= 1 - cues[CUE_PRINT];
}

static double likeness(const pose_workspace *workspace, const rigid *pose)
{
    colour_match match = match_colours(workspace, pose, 2 * SURFACE_POINTS / 3);
    return (match.correlation + match.hue_correlation) / 2 - match.hue_error;
}

static rigid turned(const rigid *pose, const percept_axis *axis, double angle)
{
    rigid rotation = rigid_rotation(vec3_scale(axis->direction, angle), axis->through);
    return rigid_compose(pose, &rotation);
}

bool pose_orient_by_print(const pose_workspace *workspace, const symmetry_group *group, rigid *pose)
{
    int turns = group->axis_count == 1 ? TURNS : 1, count = MIN(group->count, MAX_EQUIVALENTS) * turns;
    if (!workspace->frame->colours || !workspace->object->is_printed || count == 1)
        return false;
    rigid best = *pose;
    double most = -INFINITY, sum = 0;
    for (int i = 0; i < count; i++) {
        rigid equivalent = rigid_compose(pose, &group->transforms[i / turns]);
        equivalent = turns > 1 ? turned(&equivalent, group->axes, 2 * M_PI * (i % turns) / turns) : equivalent;
        double score = likeness(workspace, &equivalent);
        best = score > most ? equivalent : best;
        most = MAX(most, score);
        sum += score;
    }
    bool is_clear = most - (sum - most) / (count - 1) > MIN_PRINT_LEAD;
    *pose = best;
    for (int i = 0; i < 4 && turns > 1; i++) { /* by a half and a quarter of a turn's step, either way */
        rigid nearby = turned(&best, group->axes, (i % 2 ? 1 : -1) * M_PI / (i < 2 ? turns : 2 * turns));
        double score = likeness(workspace, &nearby);
        *pose = score > most ? nearby : *pose;
        most = MAX(most, score);
    }
    return is_clear;
}
