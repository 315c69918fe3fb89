#include "cli/calibration/tag_target.h"

#include "core/file.h"

#include <apriltag/apriltag.h>
#include <apriltag/tag36h11.h>
#include <stdio.h>
#include <stdlib.h>

enum { CORRECTED_BITS = 1, MIN_SIDE = 32, MAX_SIDE = 32767 };
static const double MARGIN = 0.3; /* of white around the grid, in tag sizes */

static int tag_count(const tag_target *target)
{
    return (int)(target->grid.values[0] * target->grid.values[1]);
}

static vec3 tag_middle(const tag_target *target, int id)
{
    div_t place = div(id, (int)target->grid.values[0]);
    return vec3_scale(
        (vec3){place.rem - (target->grid.values[0] - 1) / 2, place.quot - (target->grid.values[1] - 1) / 2, 0},
        target->tag_size * (1 + target->tag_gap));
}

static int list_corners(const tag_target *target, const percept_camera *camera, const zarray_t *tags,
                        tag_corner *corners)
{
    /* The library goes anticlockwise from the bottom left, and puts (0, 0) at the first pixel's corner. */
    static const vec3 ways[] = {{-1, 1, 0}, {1, 1, 0}, {1, -1, 0}, {-1, -1, 0}};
    int count = 0;
    for (int i = 0; i < zarray_size(tags); i++) {
        const apriltag_detection_t *tag;
        zarray_get(tags, i, &tag);
        for (int k = 0; k < 4 && tag->id < tag_count(target); k++) {
            corners[count].on_target = vec3_step(tag_middle(target, tag->id), target->tag_size / 2, ways[k]);
            count += percept_camera_ray(camera, tag->p[k][0] - 0.5, tag->p[k][1] - 0.5, &corners[count].ray);
        }
    }
    return count;
}

percept_status tag_target_find(percept_job *job, const tag_target *target, const percept_frame *frame,
                               tag_corner **corners, int *count)
{
    const percept_image *image = &frame->image;
    if (MIN(image->width, image->height) < MIN_SIDE || MAX(image->width, image->height) > MAX_SIDE)
        return JOB_FAIL(job, PERCEPT_BAD_FRAME, "a side must have %d to %d pixels", MIN_SIDE, MAX_SIDE);
    image_u8_t grey = {image->width, image->height, image->width, job_alloc(job, image->width, image->height)};
    if (!grey.buf)
        return job_failure(job);
    for (size_t i = 0; i < (size_t)image->width * image->height; i++)
        grey.buf[i] = (uint8_t)((image->rgb[3 * i] + 2 * image->rgb[3 * i + 1] + image->rgb[3 * i + 2] + 2) / 4);
    apriltag_family_t *family = tag36h11_create();
    apriltag_detector_t *detector = apriltag_detector_create();
    apriltag_detector_add_family_bits(detector, family, CORRECTED_BITS);
    detector->quad_decimate = 1;
    zarray_t *tags = apriltag_detector_detect(detector, &grey);
    *corners = job_alloc(job, zarray_size(tags), sizeof(tag_corner[4]));
    *count = *corners ? list_corners(target, &frame->camera, tags, *corners) : 0;
    apriltag_detections_destroy(tags);
    apriltag_detector_destroy(detector);
    tag36h11_destroy(family);
    job_release(job, grey.buf);
    return *corners ? PERCEPT_OK : job_failure(job);
}

/* One path for all of a tag's black cells, so that no seam shows between them. In millimetres. */
static void print_tag(const tag_target *target, apriltag_family_t *family, int id)
{
    image_u8_t *cells = apriltag_to_image(family, id);
    vec3 middle = vec3_scale(tag_middle(target, id), 1000);
    double side = 1000 * target->tag_size / family->width_at_border;
    fputs("<path d=\"", stdout);
    for (int v = 0; v < cells->height; v++) {
        for (int u = 0; u < cells->width; u++) {
            if (cells->buf[v * cells->stride + u] == 0)
                printf("M%g %gh%gv%gh%gz", middle.x + side * (u - cells->width / 2.0),
                       middle.y + side * (v - cells->height / 2.0), side, side, -side);
        }
    }
    puts("\"/>");
    free(cells->buf);
    free(cells);
}

static percept_status print_target(const cli_call *call)
{
    const tag_target *target = call->options;
    vec3 last = tag_middle(target, tag_count(target) - 1);
    double edge = (0.5 + MARGIN) * target->tag_size, width = 2000 * (last.x + edge), height = 2000 * (last.y + edge);
    printf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%gmm\" height=\"%gmm\" viewBox=\"%g %g %g %g\">\n"
           "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" fill=\"white\"/>\n",
           width, height, -width / 2, -height / 2, width, height, -width / 2, -height / 2, width, height);
    apriltag_family_t *family = tag36h11_create();
    for (int id = 0; id < tag_count(target); id++)
        print_tag(target, family, id);
    tag36h11_destroy(family);
    puts("</svg>");
    return fflush(stdout) == 0 ? PERCEPT_OK : file_unwritable("the output", &call->job->error);
}

const cli_command calibrate_target_command = {
    "calibrate target",
    "",
    "Print a grid of AprilTags as SVG. The default fits A4 or Letter, in landscape.",
    0,
    0,
    (const option_row[]){TAG_TARGET_ROWS(0), {0}},
    sizeof(tag_target),
    print_target,
};
