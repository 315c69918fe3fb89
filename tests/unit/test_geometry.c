#include "core/job.h"
#include "geometry/pose.h"
#include "image/resample.h"
#include "scene/scene.h"
#include "unit.h"

static void each_lens_model_inverts_its_projection(void **state)
{
    const percept_camera cameras[] = {
        {525, 520, 320, 240, PERCEPT_LENS_PLUMB_BOB, .distortion = {-0.28, 0.07, 0.001, -0.002, 0.01}},
        {525, 520, 320, 240, PERCEPT_LENS_RATIONAL_POLYNOMIAL,
         .distortion = {0.5, -2.7, 0.001, 0, 1.6, 0.4, -2.5, 1.5}},
        {330, 330, 320, 240, PERCEPT_LENS_EQUIDISTANT, .distortion = {-0.01, 0.04, -0.04, 0.007}},
    };
    for (const percept_camera *camera = cameras; camera < cameras + COUNT_OF(cameras); camera++) {
        for (int v = 0; v <= 480; v += 60) {
            for (int u = 0; u <= 640; u += 80) {
                vec3 ray;
                double seen_u, seen_v;
                assert_true(percept_camera_ray(camera, u, v, &ray));
                percept_camera_project(camera, vec3_scale(ray, 2.5), &seen_u, &seen_v);
                assert_near(hypot(seen_u - u, seen_v - v), 0, 1e-4);
            }
        }
    }
}

static void an_equidistant_lens_maps_angle_to_radius(void **state)
{
    percept_camera camera = {300, 300, 320, 240, PERCEPT_LENS_EQUIDISTANT, .distortion = {0.1}};
    double u, v;
    percept_camera_project(&camera, (vec3){1, 0, 1}, &u, &v);
    assert_near(u, 320 + 300 * (M_PI_4 + 0.1 * pow(M_PI_4, 3)), 1e-9);
    assert_near(v, 240, 1e-9);
}

static void a_rotation_survives_the_trip_through_its_axes(void **state)
{
    const double turns[][3] = {{0, 0, 0}, {M_PI, 0, 0}, {0, M_PI, 0}, {0, 0, M_PI}, {1, -2, 0.5}, {-0.3, 0.2, 2.9}};
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        percept_pose pose;
        double numbers[] = {0, 0, 0, turns[i][0], turns[i][1], turns[i][2]};
        assert_int_equal(pose_from_numbers(numbers, 6, 1, &pose, &(percept_error){0}), PERCEPT_OK);
        percept_quaternion p = pose.orientation;
        percept_quaternion q =
            quaternion_from_axes(percept_pose_apply(&pose, (vec3){1, 0, 0}), percept_pose_apply(&pose, (vec3){0, 1, 0}),
                                 percept_pose_apply(&pose, (vec3){0, 0, 1}));
        assert_near(fabs(p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w), 1, 1e-12);
    }
}

static void the_support_is_the_table_even_under_a_larger_box(void **state)
{
    enum { SIDE = 96 };
    static float metres[SIDE * SIDE];
    percept_frame frame = {.depth = {SIDE, SIDE, .metres = metres}, .camera = {150, 150, 47.5, .cy = 47.5}};
    vec3 up = vec3_unit((vec3){0.1, -0.5, -1});
    uint64_t seed = 7;
    for (int v = 0; v < SIDE; v++) {
        for (int u = 0; u < SIDE; u++) {
            vec3 ray;
            percept_camera_ray(&frame.camera, u, v, &ray);
            double height = (u > 20 && u < 72 ? 0.04 : 0) + (double)(random_next(&seed) % 2001) * 1e-6 - 0.001;
            metres[v * SIDE + u] = random_next(&seed) % 10 == 0 ? 0 : (float)((height - 0.7) / vec3_dot(up, ray));
        }
    }
    percept_job *job = percept_job_create(NULL);
    const percept_scene *scene;
    assert_int_equal(scene_of(job, &frame, SCENE_SUPPORT, &scene), PERCEPT_OK);
    assert_near(vec3_dot(scene->support.plane.normal, up), 1, 1e-5);
    assert_near(scene->support.plane.offset, 0.7, 0.001);
    assert_near(support_noise(&scene->support), 0.001 / sqrt(3), 1e-4);
    assert_near(scene->noise.ripple, 0, 2e-4);
    percept_job_destroy(job);
}

static void resampling_keeps_pixel_centres_in_place(void **state)
{
    enum { WIDTH = 200 };
    uint8_t ramp[WIDTH][3];
    for (int u = 0; u < WIDTH; u++)
        ramp[u][0] = ramp[u][1] = ramp[u][2] = (uint8_t)u;
    percept_job *job = percept_job_create(NULL);
    const double scales[] = {0.25, 0.37, 1, 1.7};
    for (const double *scale = scales; scale < scales + COUNT_OF(scales); scale++) {
        resampling how = {{10, 0, 180, 1}, *scale, 1, 40, 1};
        float *rgb;
        assert_int_equal(image_resample(job, &(percept_image){WIDTH, 1, .rgb = *ramp}, &how, &rgb), PERCEPT_OK);
        for (size_t i = 1; i < 40; i++)
            assert_near(rgb[3 * i], 10 + ((double)i + 0.5) / *scale - 0.5, 0.05);
    }
    percept_job_destroy(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_lens_model_inverts_its_projection),
        cmocka_unit_test(an_equidistant_lens_maps_angle_to_radius),
        cmocka_unit_test(a_rotation_survives_the_trip_through_its_axes),
        cmocka_unit_test(the_support_is_the_table_even_under_a_larger_box),
        cmocka_unit_test(resampling_keeps_pixel_centres_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
