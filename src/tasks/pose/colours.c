/* A mesh's colours, averaged round each of the object's coarse surfels. That blurs them to what a frame can show. */
#include "core/job.h"
#include "tasks/pose/object.h"

enum { SAMPLES = 50000 };

static void add_sample(const percept_object *object, const percept_mesh *mesh, uint32_t triangle, uint64_t *seed,
                       quad *sums)
{
    double b = (double)random_next(seed) * 0x1p-64, c = (double)random_next(seed) * 0x1p-64;
    const double weights[] = {fabs(1 - b - c), b + c > 1 ? 1 - b : b, b + c > 1 ? 1 - c : c};
    vec3 point = {0};
    quad colour = {0, 0, 0, 1};
    for (int corner = 0; corner < 3; corner++) {
        uint32_t vertex = mesh->triangles[triangle][corner];
        point = vec3_step(point, weights[corner], mesh_vertex(mesh, vertex));
        colour += (float)weights[corner] *
                  (quad){mesh->colours[vertex][0], mesh->colours[vertex][1], mesh->colours[vertex][2]};
    }
    rigid scatter = rigid_along(vec3_unit(mesh_normal(mesh, triangle)), point);
    double angle = (double)random_next(seed) * 0x1p-63 * M_PI,
           reach = COLOUR_BLUR * object->diameter * sqrt((double)random_next(seed) * 0x1p-64);
    point = rigid_apply(&scatter, (vec3){0, reach * cos(angle), reach * sin(angle)});
    int nearest = kd_tree_nearest(&object->coarse, point, NULL, 2 * COARSE_SPACING * object->diameter, -1);
    if (nearest >= 0)
        sums[nearest] += colour;
}

percept_status object_keep_colours(percept_job *job, const percept_mesh *mesh, percept_object *object)
{
    int count = object->coarse.cloud.count;
    quad *sums = job_zeroed(job, count, sizeof *sums), mean = {0}, squares = {0};
    if (!sums || !(object->colours = arena_zeroed(&object->arena, count, sizeof *object->colours, &job->error)))
        return job_failure(job);
    double area = 0, due = 0;
    uint64_t seed = 1;
    for (uint32_t i = 0; i < mesh->triangle_count; i++)
        area += vec3_length(mesh_normal(mesh, i));
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        due += SAMPLES * vec3_length(mesh_normal(mesh, i)) / area;
        for (int left = (int)due; left > 0; left--)
            add_sample(object, mesh, i, &seed, sums);
        due -= (int)due;
    }
    for (int i = 0; i < count; i++)
        mean += sums[i];
    mean /= MAX(mean[3], 1);
    for (int i = 0; i < count; i++) {
        quad colour = sums[i][3] > 0 ? sums[i] / sums[i][3] : mean;
        squares += (colour - mean) * (colour - mean);
        for (int k = 0; k < 3; k++)
            object->colours[i][k] = (uint8_t)MIN(colour[k] + 0.5F, 255);
    }
    object->is_printed = sqrt((squares[0] + squares[1] + squares[2]) / (3.0 * count)) > MIN_PRINT_DEVIATION;
    job_release(job, sums);
    return job_check(job);
}
