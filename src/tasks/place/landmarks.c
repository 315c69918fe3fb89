#include "tasks/place/landmarks.h"

#include "tasks/place/tuning.h"

#include <string.h>

enum { DEPTH_COLUMNS = 48, DEPTH_ROWS = 36, FULL = UINT16_MAX };
static const float SCALE_UNITS = 4 * FULL, ANGLE_UNITS = 65536 / (2 * (float)M_PI), MAX_DEPTH = 1e6F;

typedef struct {
    double intrinsics[4], distortion[8];
    percept_pose mounting;
    uint32_t lens, width, height, count;
    float coarse_depth[DEPTH_ROWS * DEPTH_COLUMNS];
} stored_header;

typedef struct {
    uint16_t u, v, scale, angle;
    float depth;
} stored_landmark;

static size_t stored_size(size_t count)
{
    return sizeof(stored_header) + count * (sizeof(stored_landmark) + SIFT_BYTES);
}

percept_camera camera_in_shares(const percept_frame *frame)
{
    percept_camera camera = frame->camera;
    camera.fx /= frame->image.width;
    camera.fy /= frame->image.height;
    camera.cx = (camera.cx + 0.5) / frame->image.width;
    camera.cy = (camera.cy + 0.5) / frame->image.height;
    return camera;
}

float steady_depth(const percept_depth *depth, float u, float v)
{
    int column = (int)(u * (float)depth->width), row = (int)(v * (float)depth->height), count = 0;
    int step = MAX(MAX(depth->width, depth->height) / KEYPOINT_SIDE, 1);
    float nearest = INFINITY, farthest = 0, sum = 0;
    for (int k = 0; k < 25; k++) {
        int x = column + (k % 5 - 2) * step, y = row + (k / 5 - 2) * step;
        float z =
            x >= 0 && y >= 0 && x < depth->width && y < depth->height ? depth->metres[(size_t)y * depth->width + x] : 0;
        if (z > 0 && z < MAX_DEPTH) {
            nearest = MIN(nearest, z);
            farthest = MAX(farthest, z);
            sum += z;
            count++;
        }
    }
    return count > 0 && farthest - nearest < MAX_DEPTH_JUMP * nearest ? sum / (float)count : 0;
}

static bool has_depth(const void *depth, float u, float v)
{
    return steady_depth(depth, u, v) > 0;
}

percept_status landmarks_make(percept_job *job, const nn_kernels *kernels, const percept_frame *frame,
                              percept_file *bytes)
{
    keypoint_set found;
    TRY(sift_extract(job, kernels, &frame->image,
                     &(sift_request){KEYPOINT_SIDE, MAX_LANDMARKS, {has_depth, &frame->depth}}, &found));
    stored_header *header = job_alloc(job, stored_size(found.count), 1);
    if (!header)
        return job_failure(job);
    percept_camera camera = camera_in_shares(frame);
    *header = (stored_header){{camera.fx, camera.fy, camera.cx, camera.cy},
                              .mounting = frame->camera_pose ? *frame->camera_pose : (percept_pose){.orientation.w = 1},
                              camera.lens,
                              frame->image.width,
                              frame->image.height,
                              found.count};
    memcpy(header->distortion, camera.distortion, sizeof camera.distortion);
    for (int row = 0; row < DEPTH_ROWS; row++) {
        for (int column = 0; column < DEPTH_COLUMNS; column++)
            header->coarse_depth[row * DEPTH_COLUMNS + column] =
                steady_depth(&frame->depth, ((float)column + 0.5F) / DEPTH_COLUMNS, ((float)row + 0.5F) / DEPTH_ROWS);
    }
    stored_landmark *landmark = (stored_landmark *)(header + 1);
    for (const keypoint *at = found.points; at < found.points + found.count; at++)
        *landmark++ = (stored_landmark){
            (uint16_t)lrintf(at->u * FULL), (uint16_t)lrintf(at->v * FULL), (uint16_t)lrintf(at->scale * SCALE_UNITS),
            (uint16_t)lrintf(at->angle * ANGLE_UNITS), steady_depth(&frame->depth, at->u, at->v)};
    memcpy(landmark, found.descriptors, (size_t)found.count * SIFT_BYTES);
    *bytes = (percept_file){header, .size = stored_size(found.count)};
    return PERCEPT_OK;
}

/* Numbers that are merely wrong give no inliers, so only those that size or index anything are checked. */
bool landmarks_are_sound(const percept_file *bytes)
{
    stored_header header;
    if (bytes->size < sizeof header)
        return false;
    memcpy(&header, bytes->bytes, sizeof header);
    return header.count <= MAX_LANDMARKS && bytes->size == stored_size(header.count) &&
           header.lens <= PERCEPT_LENS_EQUIDISTANT && MIN(header.width, header.height) > 0 &&
           MAX(header.width, header.height) <= INT32_MAX;
}

/* A point that the lens model cannot place is NaN, which fits nothing. */
static vec3 back_project(const percept_camera *camera, float u, float v, float depth)
{
    vec3 ray;
    return vec3_scale(percept_camera_ray(camera, u, v, &ray) ? ray : (vec3){NAN, NAN, NAN}, depth);
}

percept_status landmarks_read(percept_job *job, const percept_file *bytes, landmark_set *set)
{
    stored_header *header = arena_copy(&job->arena, bytes->bytes, bytes->size, &job->error); /* which aligns them */
    if (!header)
        return job_failure(job);
    stored_landmark *landmarks = (stored_landmark *)(header + 1);
    int count = (int)header->count;
    const double *k = header->intrinsics;
    *set = (landmark_set){{k[0], k[1], k[2], k[3], .lens = header->lens},
                          rigid_from_pose(&header->mounting),
                          {job_alloc(job, count, sizeof(keypoint)), (uint8_t(*)[SIFT_BYTES])(landmarks + count), count,
                           extent_of((int)header->width, (int)header->height)},
                          job_alloc(job, count, sizeof(vec3)),
                          header->coarse_depth};
    if (!set->keypoints.points || !set->points)
        return job_failure(job);
    memcpy(set->camera.distortion, header->distortion, sizeof header->distortion);
    for (int i = 0; i < count; i++) {
        const stored_landmark *stored = &landmarks[i];
        keypoint at = set->keypoints.points[i] =
            (keypoint){(float)stored->u / FULL, (float)stored->v / FULL, (float)stored->scale / SCALE_UNITS,
                       (float)stored->angle / ANGLE_UNITS};
        set->points[i] = back_project(&set->camera, at.u, at.v, stored->depth);
    }
    return PERCEPT_OK;
}

bool landmarks_lift(const landmark_set *set, picture_point at, vec3 *point)
{
    float shares[2], nearest = INFINITY, farthest = 0, inverse = 0;
    point_to_shares(set->keypoints.extent, at, shares);
    float x = shares[0] * DEPTH_COLUMNS - 0.5F, y = shares[1] * DEPTH_ROWS - 0.5F;
    if (!(x >= 0 && y >= 0 && x < DEPTH_COLUMNS - 1 && y < DEPTH_ROWS - 1))
        return false;
    for (int k = 0; k < 4; k++) {
        int column = (int)x + k % 2, row = (int)y + k / 2;
        float z = set->coarse_depth[row * DEPTH_COLUMNS + column];
        nearest = MIN(nearest, z);
        farthest = MAX(farthest, z);
        inverse += (1 - fabsf(x - (float)column)) * (1 - fabsf(y - (float)row)) / z; /* which is linear on a plane */
    }
    *point = back_project(&set->camera, shares[0], shares[1], 1 / inverse);
    return farthest - nearest < 2 * MAX_DEPTH_JUMP * nearest;
}
