#include "geometry/camera.h"

enum { MAX_NEWTON_STEPS = 20 };

/* Moves a point of the plane z = 1 to where the lens shows it. */
static void distort(const percept_camera *camera, double x, double y, double seen[2])
{
    const double *k = camera->distortion;
    double r2 = x * x + y * y;
    if (camera->lens == PERCEPT_LENS_EQUIDISTANT) {
        double radius = sqrt(r2), angle = atan(radius), a2 = angle * angle;
        double factor = radius > 0 ? angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / radius : 1;
        seen[0] = x * factor;
        seen[1] = y * factor;
        return;
    }
    double radial = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
    seen[0] = x * radial + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x);
    seen[1] = y * radial + k[2] * (r2 + 2 * y * y) + 2 * k[3] * x * y;
}

void percept_camera_project(const percept_camera *camera, percept_vector point, double *u, double *v)
{
    double seen[2];
    distort(camera, point.x / point.z, point.y / point.z, seen);
    *u = camera->fx * seen[0] + camera->cx;
    *v = camera->fy * seen[1] + camera->cy;
}

bool percept_camera_ray(const percept_camera *camera, double u, double v, percept_vector *ray)
{
    const double target[] = {(u - camera->cx) / camera->fx, (v - camera->cy) / camera->fy}, nudge = 1e-6;
    *ray = (vec3){target[0], target[1], 1};
    if (camera->lens == PERCEPT_LENS_IDEAL)
        return true;
    for (int step = 0; step < MAX_NEWTON_STEPS; step++) {
        double seen[2], along_x[2], along_y[2];
        distort(camera, ray->x, ray->y, seen);
        distort(camera, ray->x + nudge, ray->y, along_x);
        distort(camera, ray->x, ray->y + nudge, along_y);
        double xx = (along_x[0] - seen[0]) / nudge, xy = (along_y[0] - seen[0]) / nudge;
        double yx = (along_x[1] - seen[1]) / nudge, yy = (along_y[1] - seen[1]) / nudge;
        double determinant = xx * yy - xy * yx, miss_x = target[0] - seen[0], miss_y = target[1] - seen[1];
        if (!(determinant > 0 && xx > 0))
            return false;
        if (fabs(miss_x) + fabs(miss_y) < 1e-8)
            return true;
        ray->x += (yy * miss_x - xy * miss_y) / determinant;
        ray->y += (xx * miss_y - yx * miss_x) / determinant;
    }
    return false;
}

bool frame_point(const percept_frame *frame, double u, double v, vec3 *point)
{
    double column = floor(u + 0.5), row = floor(v + 0.5);
    if (!(column >= 0 && column < frame->depth.width && row >= 0 && row < frame->depth.height))
        return false;
    float z = frame->depth.metres[(size_t)row * frame->depth.width + (size_t)column];
    if (!(z > 0) || !percept_camera_ray(&frame->camera, column, row, point))
        return false;
    *point = vec3_scale(*point, z);
    return true;
}
