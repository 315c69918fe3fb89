/* Depth from a second camera, pixel by pixel. */
#include "core/file.h"
#include "core/job.h"
#include "core/json.h"
#include "core/statistics.h"
#include "geometry/rigid.h"
#include "unit.h"

#include <percept/sensor.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 160, HEIGHT = 120 };

/* In the colour camera: a slanted wall, with a 0.2 m square 0.4 m away in front of it. */
static vec3 hit(vec3 origin, vec3 ray)
{
    const vec3 normal = {0.4, -0.3, 1};
    vec3 near = vec3_step(origin, (0.4 - origin.z) / ray.z, ray);
    if (fabs(near.x) < 0.1 && fabs(near.y) < 0.1)
        return near;
    return vec3_step(origin, (0.9 - vec3_dot(normal, origin)) / vec3_dot(normal, ray), ray);
}

static void planes_are_kept_and_no_depth_is_made_up_between_them(void **state)
{
    static float ranges[HEIGHT][WIDTH];
    rigid pose = rigid_rotation((vec3){0.02, -0.05, 0.1}, (vec3){0});
    pose.origin = (vec3){0.04, 0.01, -0.005};
    percept_sensor sensor = {
        400,
        300,
        true,
        {WIDTH, HEIGHT, {110, 110, 81, 58, PERCEPT_LENS_PLUMB_BOB, .distortion = {0.1, -0.05}}, rigid_to_pose(&pose)}};
    vec3 ray;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        int u = i % WIDTH, v = i / WIDTH;
        assert_true(percept_camera_ray(&sensor.depth_camera.optics, u, v, &ray));
        ranges[v][u] = (float)vec3_length(vec3_subtract(hit(pose.origin, rigid_rotate(&pose, ray)), pose.origin));
    }
    percept_job *job = percept_job_create(NULL);
    percept_frame frame = {.camera = {420, 420, 203, 148, PERCEPT_LENS_PLUMB_BOB, .distortion = {-0.1}}};
    assert_int_equal(percept_frame_set_depth(job, &frame, &(percept_depth){WIDTH, HEIGHT, *ranges, 1}, &sensor),
                     PERCEPT_OK);
    int off_the_square = 0;
    for (int i = 0; i < 400 * 300; i++) {
        int u = i % 400, v = i / 400;
        float z = frame.depth.metres[i];
        assert_true(percept_camera_ray(&frame.camera, u, v, &ray));
        vec3 point = vec3_scale(ray, z), truth = hit((vec3){0}, ray);
        /* Only the wall in the square's shadow is unseen. */
        assert_true(z > 0 || truth.z > 0.5 || MAX(fabs(truth.x), fabs(truth.y)) > 0.097);
        if (z > 0)
            assert_near(z < 0.5 ? z - 0.4 : 0.4 * point.x - 0.3 * point.y + z - 0.9, 0, 0.0003);
        off_the_square += z > 0 && z < 0.5 && MAX(fabs(point.x), fabs(point.y)) > 0.102;
    }
    assert_int_equal(off_the_square, 0);
    assert_near(frame.depth.valid_fraction, 0.95, 0.02);
    percept_job_destroy(job);
}

static percept_file real_file(percept_job *job, const char *name, const char *suffix)
{
    char *bytes, *path = arena_printf(&job->arena, &job->error, "%s/formats/clouds/unaligned/%s%s",
                                      getenv("PERCEPT_TEST_DATA"), name, suffix);
    size_t size;
    assert_int_equal(file_read(&job->arena, path, MEBIBYTE, &bytes, &size, &job->error), PERCEPT_OK);
    return (percept_file){bytes, .size = size};
}

static percept_camera real_camera(const cJSON *json, const char *name)
{
    double k[4];
    assert_int_equal(json_numbers(json_field(json, name), "intrinsics", 4, k, &(percept_error){0}), PERCEPT_OK);
    return (percept_camera){k[0], k[1], k[2], .cy = k[3]};
}

/* The authors left out the 4.3 mm between the two cameras along z. Gives the median size of what remains, since their
 * edges are about half a pixel from those of any reprojection by their own calibration. */
static double median_error(const percept_depth *ours, const percept_depth *theirs, int shift, double *middle)
{
    static double differences[640 * 480];
    int count = 0;
    for (int i = 4 * ours->width; i < (ours->height - 4) * ours->width; i++) {
        float a = ours->metres[i], b = theirs->metres[i + shift];
        if (a > 0 && b > 0)
            differences[count++] = a - b;
    }
    *middle = median(differences, count);
    for (int i = 0; i < count; i++)
        differences[i] = fabs(differences[i] - 0.0043);
    return median(differences, count);
}

static void real_pairs_agree_with_their_authors_alignment(void **state)
{
    if (!getenv("PERCEPT_TEST_DATA"))
        skip();
    percept_job *job = percept_job_create(NULL);
    cJSON *json = cJSON_Parse(real_file(job, "cameras", ".json").bytes);
    double m[3][4], middle;
    for (int row = 0; row < 3; row++)
        assert_int_equal(
            json_array_numbers(cJSON_GetArrayItem(json_field(json, "depth_to_colour"), row), 4, m[row], &job->error),
            PERCEPT_OK);
    rigid pose = {{m[0][0], m[1][0], m[2][0]},
                  {m[0][1], m[1][1], m[2][1]},
                  {m[0][2], m[1][2], m[2][2]},
                  {m[0][3], m[1][3], m[2][3]}};
    percept_sensor sensor = {640, 480, .depth_camera = {640, 480, real_camera(json, "depth"), rigid_to_pose(&pose)}};
    for (const char *const *name = (const char *const[]){"000001", "000008", NULL}; *name; name++) {
        percept_file files[] = {real_file(job, *name, "_depth.png"), real_file(job, *name, "_aligned_depth.png")};
        percept_depth depths[2];
        for (int i = 0; i < 2; i++)
            assert_int_equal(percept_depth_decode(job, &files[i], 1e-4, &depths[i]), PERCEPT_OK);
        percept_frame frame = {.camera = real_camera(json, "colour")};
        assert_int_equal(percept_frame_set_depth(job, &frame, &depths[0], &sensor), PERCEPT_OK);
        double unshifted = median_error(&frame.depth, &depths[1], 0, &middle);
        print_message("%s: a median %.2f mm deeper, and then %.2f mm apart\n", *name, 1000 * middle, 1000 * unshifted);
        assert_near(middle, 0.004, 0.001);
        for (int i = 0; i < 49; i++)
            assert_true(unshifted <= median_error(&frame.depth, &depths[1], (i / 7 - 3) * 640 + i % 7 - 3, &middle));
    }
    cJSON_Delete(json);
    percept_job_destroy(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planes_are_kept_and_no_depth_is_made_up_between_them),
        cmocka_unit_test(real_pairs_agree_with_their_authors_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
