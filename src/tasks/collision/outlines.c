#include "tasks/collision/aperture.h"

#include "core/job.h"
#include "image/regions.h"

#include <math.h>
#include <string.h>

void view_pixel(const aperture_view *view, image_point point, double pixel[2])
{
    double per_pixel = view->unit / view->camera.fx;
    percept_camera_project(&view->camera, (percept_vector){point.x * per_pixel, point.y * per_pixel, 1}, &pixel[0],
                           &pixel[1]);
}

int view_part(const aperture_view *view, image_point point)
{
    double pixel[2];
    view_pixel(view, point, pixel);
    if (!(pixel[0] > -0.5 && pixel[1] > -0.5 && pixel[0] < view->parts.width - 0.5 &&
          pixel[1] < view->parts.height - 0.5))
        return -1;
    return view->parts.labels[(size_t)(pixel[1] + 0.5) * view->parts.width + (size_t)(pixel[0] + 0.5)];
}

percept_status view_point(percept_job *job, const aperture_view *view, double u, double v, image_point *point)
{
    percept_vector ray;
    if (!percept_camera_ray(&view->camera, u, v, &ray))
        return JOB_FAIL(job, PERCEPT_BAD_FRAME,
                        "camera: its distortion folds the picture at (%.0f, %.0f); calibrate it out to there", u, v);
    *point = (image_point){ray.x * view->camera.fx / view->unit, ray.y * view->camera.fx / view->unit};
    return PERCEPT_OK;
}

static percept_status add_outline(percept_job *job, const aperture_view *view, percept_pixel first,
                                  outline_points *outline)
{
    const percept_pixel *corners;
    int count, room = outline->count;
    double unit = view->unit;
    TRY(label_outline(job, &view->parts, first, unit / 4, &corners, &count));
    for (int i = 0; i < count; i++)
        room += 1 + (int)(hypot(corners[(i + 1) % count].u - corners[i].u, corners[(i + 1) % count].v - corners[i].v) /
                          unit);
    image_point *points = job_alloc(job, room, sizeof *points);
    if (!points)
        return job_failure(job);
    if (outline->points)
        memcpy(points, outline->points, outline->count * sizeof *points);
    job_release(job, outline->points);
    outline->points = points;
    for (int i = 0; i < count; i++) {
        double du = corners[(i + 1) % count].u - corners[i].u, dv = corners[(i + 1) % count].v - corners[i].v;
        for (int step = 0, steps = 1 + (int)(hypot(du, dv) / unit); step < steps; step++)
            TRY(view_point(job, view, corners[i].u + du * step / steps, corners[i].v + dv * step / steps,
                           &points[outline->count++]));
    }
    return job_check(job);
}

static bool boxes_meet(percept_box a, percept_box b)
{
    return a.u <= b.u + b.width && b.u <= a.u + a.width && a.v <= b.v + b.height && b.v <= a.v + a.height;
}

static const label_region *largest(const label_regions *regions, int part, const label_region *beside)
{
    const label_region *best = NULL;
    for (const label_region *one = regions->regions; one < regions->regions + regions->count; one++) {
        if (one->label == part && (!beside || boxes_meet(one->box, beside->box)) && (!best || one->area > best->area))
            best = one;
    }
    return best;
}

/* The largest occluder beside what is carried is the arm. Any other that is not a speck is something unknown. */
static void single_out_arm(label_regions *regions, double unit)
{
    const label_region *carried = largest(regions, PART_CARRIED, NULL), *arm = largest(regions, PART_OCCLUDER, carried);
    for (label_region *one = regions->regions; one < regions->regions + regions->count; one++) {
        if (one->label == PART_OCCLUDER && one != arm && one->area >= MIN_UNKNOWN_AREA * unit * unit &&
            hypot(one->box.width, one->box.height) >= MIN_OBSTACLE_LENGTH * unit)
            one->label = PART_OBSTACLE;
    }
}

/* A machine may have several openings. The one that counts is the largest beside what is carried. */
static int choose_opening(const label_regions *regions)
{
    const label_region *all = regions->regions, *carried = largest(regions, PART_CARRIED, NULL);
    int best = -1;
    double most = 0;
    for (int i = 0; i < regions->count; i++) {
        double weight = all[i].label != PART_OPENING
                            ? 0
                            : all[i].area * (carried && boxes_meet(all[i].box, carried->box) ? 1 : 0.05);
        best = weight > most ? i : best;
        most = MAX(most, weight);
    }
    return best;
}

/* The region's centroid or, if that is on the frame, the middle of its longest run. */
static percept_status place_centre(percept_job *job, const label_runs *runs, const label_regions *regions, int region,
                                   aperture *found)
{
    const label_run *longest = NULL;
    double u = 0, v = 0, area = regions->regions[region].area;
    for (int i = 0; i < runs->count; i++) {
        const label_run *run = &runs->runs[i];
        if (regions->region_of_run[i] != region)
            continue;
        u += (run->u + (run->length - 1) / 2.0) * run->length / area;
        v += run->v * (run->length / area);
        longest = !longest || run->length > longest->length ? run : longest;
    }
    TRY(view_point(job, &found->view, u, v, &found->centre));
    if (longest && view_part(&found->view, found->centre) == PART_FRAME)
        return view_point(job, &found->view, longest->u + (longest->length - 1) / 2.0, longest->v, &found->centre);
    return PERCEPT_OK;
}

/* The conservative segmentation may widen what is carried, but a region that only it shows is something else, such as a
 * lamp on the door. */
static percept_status drop_unconfirmed(percept_job *job, const label_runs *runs, label_regions *regions,
                                       const label_picture *nominal)
{
    bool *confirmed = job_zeroed(job, regions->count, sizeof *confirmed);
    if (!confirmed)
        return job_failure(job);
    for (int i = 0; i < runs->count; i++) {
        const label_run *run = &runs->runs[i];
        confirmed[regions->region_of_run[i]] |=
            run->label != PART_CARRIED ||
            memchr(nominal->labels + (size_t)run->v * nominal->width + run->u, PART_CARRIED, run->length);
    }
    for (int i = 0; i < regions->count; i++)
        regions->regions[i].label = confirmed[i] ? regions->regions[i].label : PART_OCCLUDER;
    return PERCEPT_OK;
}

percept_status aperture_find_outlines(percept_job *job, const uint8_t part_of_label[LABEL_VOID + 1],
                                      const label_picture *labels, const aperture *nominal, aperture *found,
                                      bool *has_opening)
{
    size_t pixels = (size_t)labels->width * labels->height;
    uint8_t *parts = job_alloc(job, pixels, 1);
    if (!parts)
        return job_failure(job);
    for (size_t i = 0; i < pixels; i++)
        parts[i] = part_of_label[labels->labels[i]];
    found->view.parts = (label_picture){labels->width, labels->height, parts};
    label_runs runs;
    label_regions regions;
    TRY(label_runs_find(job, &found->view.parts, LABEL_VOID, &runs));
    TRY(label_regions_find(job, &runs, &regions));
    if (nominal)
        TRY(drop_unconfirmed(job, &runs, &regions, &nominal->view.parts));
    for (int i = 0; i < regions.count; i++) {
        const label_region *one = &regions.regions[i];
        double unit = found->view.unit, length = hypot(one->box.width, one->box.height) / unit;
        if (one->area < MIN_REGION_AREA * unit * unit || (one->label == PART_OBSTACLE && length < MIN_OBSTACLE_LENGTH))
            regions.regions[i].label = PART_OCCLUDER;
    }
    if (!nominal)
        single_out_arm(&regions, found->view.unit);
    /* Outlines are traced while each region still has its own label. */
    for (const label_region *one = regions.regions; one < regions.regions + regions.count; one++) {
        if (one->label == PART_CARRIED || one->label == PART_OBSTACLE)
            TRY(add_outline(job, &found->view, one->first,
                            one->label == PART_CARRIED ? &found->carried : &found->obstacles));
    }
    for (int i = 0; i < runs.count; i++) {
        if (regions.regions[regions.region_of_run[i]].label == PART_OCCLUDER)
            memset(parts + (size_t)runs.runs[i].v * labels->width + runs.runs[i].u, PART_OCCLUDER, runs.runs[i].length);
    }
    int opening = choose_opening(&regions);
    *has_opening = opening >= 0;
    return opening >= 0 ? place_centre(job, &runs, &regions, opening, found) : PERCEPT_OK;
}
