#include "unit.h"

#include "core/common.h"
#include "geometry/icp.h"

enum { COUNT = 900 };

static double uniform(uint64_t *seed)
{
    return (double)(random_next(seed) % 100001) / 50000 - 1;
}

/* On an ellipsoid of 10 by 7 by 4 cm, around `centre`. */
static void make_surfels(vec3 centre, surfel surfels[COUNT])
{
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        vec3 direction = vec3_unit((vec3){uniform(&seed), uniform(&seed), uniform(&seed)});
        surfels[i] = (surfel){vec3_step(centre, 1, (vec3){0.05 * direction.x, 0.035 * direction.y, 0.02 * direction.z}),
                              vec3_unit((vec3){direction.x / 0.05, direction.y / 0.035, direction.z / 0.02})};
    }
}

static void the_tree_finds_what_a_full_search_does(void **state)
{
    surfel surfels[COUNT];
    make_surfels((vec3){0}, surfels);
    uint64_t seed = 2;
    for (int count = 1; count <= COUNT; count = 3 * count + 2) {
        memory_arena arena = {0};
        kd_tree tree;
        assert_int_equal(kd_tree_build(&arena, &(point_cloud){surfels, count}, &tree, &(percept_error){0}), PERCEPT_OK);
        for (int trial = 0; trial < 400; trial++) {
            vec3 point = {0.06 * uniform(&seed), 0.06 * uniform(&seed), 0.06 * uniform(&seed)},
                 facing = surfels[trial].normal;
            double max_distance = trial % 3 ? 1 : 0.02, least = max_distance;
            for (int i = 0; i < count; i++) {
                if (trial % 2 || vec3_dot(facing, surfels[i].normal) >= 0.5)
                    least = MIN(least, vec3_length(vec3_subtract(point, surfels[i].point)));
            }
            int found = kd_tree_nearest(&tree, point, trial % 2 ? NULL : &facing, max_distance,
                                        (int)(random_next(&seed) % (count + 1)) - 1);
            assert_near(found < 0 ? max_distance : vec3_length(vec3_subtract(point, tree.cloud.surfels[found].point)),
                        least, 1e-7);
        }
        assert_int_equal(kd_tree_nearest(&tree, (vec3){-NAN, 0, 0}, NULL, 1, -1), -1);
        arena_clear(&arena);
    }
}

static void a_followed_point_gets_what_a_new_search_would(void **state)
{
    surfel surfels[COUNT];
    make_surfels((vec3){0}, surfels);
    memory_arena arena = {0};
    kd_tree tree;
    assert_int_equal(kd_tree_build(&arena, &(point_cloud){surfels, COUNT}, &tree, &(percept_error){0}), PERCEPT_OK);
    uint64_t seed = 3;
    for (int walk = 0; walk < 100; walk++) {
        surfel moving = surfels[walk];
        kd_track track = {.found = -1};
        const vec3 *facing = walk % 2 ? &moving.normal : NULL;
        for (int step = 0; step < 300; step++) {
            moving.point =
                vec3_step(moving.point, walk % 3 * 2e-4, (vec3){uniform(&seed), uniform(&seed), uniform(&seed)});
            moving.normal =
                vec3_unit(vec3_step(moving.normal, 0.05, (vec3){uniform(&seed), uniform(&seed), uniform(&seed)}));
            kd_tree_follow(&tree, moving.point, facing, 0.005, &track);
            int found = kd_tree_nearest(&tree, moving.point, facing, 0.005, -1);
            assert_int_equal(track.found < 0, found < 0);
            if (found >= 0)
                assert_near(vec3_length(vec3_subtract(moving.point, tree.cloud.surfels[track.found].point)),
                            vec3_length(vec3_subtract(moving.point, tree.cloud.surfels[found].point)), 1e-7);
        }
    }
    arena_clear(&arena);
}

static icp_settings settings_for(bool to_plane)
{
    return (icp_settings){to_plane, 0.02, 0.01, 0.004, 0.05, 1e-7, 100};
}

static void a_planted_pose_comes_back_however_far_the_origin(void **state)
{
    for (int trial = 0; trial < 8; trial++) {
        vec3 centre = vec3_scale((vec3){0.6, -0.64, 0.48}, (double[]){0, 1, 100, 1000}[trial / 2]);
        surfel model[COUNT], measured[COUNT];
        make_surfels(centre, model);
        rigid truth = rigid_rotation((vec3){0.03, -0.04, 0.02}, centre), pose = RIGID_IDENTITY;
        truth.origin.x += 0.001;
        for (int i = 0; i < COUNT; i++)
            measured[i] = (surfel){rigid_apply(&truth, model[i].point), rigid_rotate(&truth, model[i].normal)};
        memory_arena arena = {0};
        kd_tree tree;
        icp_settings settings = settings_for(trial % 2);
        icp_result result;
        assert_int_equal(kd_tree_build(&arena, &(point_cloud){model, COUNT}, &tree, &(percept_error){0}), PERCEPT_OK);
        assert_true(icp_align(&tree, &(point_cloud){measured, COUNT / 2}, &settings, &pose, &result));
        assert_true(result.converged);
        for (int i = 0; i < COUNT; i++)
            assert_near(vec3_length(vec3_subtract(rigid_apply(&pose, model[i].point), measured[i].point)), 0, 1e-6);
        arena_clear(&arena);
    }
}

static void too_few_correspondences_or_a_line_of_them_is_a_failure(void **state)
{
    surfel model[COUNT], line[20];
    make_surfels((vec3){0}, model);
    for (size_t i = 0; i < COUNT_OF(line); i++)
        line[i] = (surfel){{0.001 * (double)i, 0, 0}, {0, 0, 1}};
    memory_arena arena = {0};
    kd_tree round, straight;
    assert_int_equal(kd_tree_build(&arena, &(point_cloud){model, COUNT}, &round, &(percept_error){0}), PERCEPT_OK);
    assert_int_equal(kd_tree_build(&arena, &(point_cloud){line, COUNT_OF(line)}, &straight, &(percept_error){0}),
                     PERCEPT_OK);
    for (int to_plane = 0; to_plane < 2; to_plane++) {
        icp_settings settings = settings_for(to_plane);
        rigid pose = RIGID_IDENTITY, far = rigid_along((vec3){1, 0, 0}, (vec3){1, 0, 0});
        assert_false(
            icp_align(&round, &(point_cloud){model, ICP_MIN_CORRESPONDENCES - 1}, &settings, &pose, &(icp_result){0}));
        assert_false(icp_align(&round, &(point_cloud){model, COUNT}, &settings, &far, &(icp_result){0}));
        assert_false(icp_align(&straight, &(point_cloud){line, COUNT_OF(line)}, &settings, &pose, &(icp_result){0}));
    }
    arena_clear(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tree_finds_what_a_full_search_does),
        cmocka_unit_test(a_followed_point_gets_what_a_new_search_would),
        cmocka_unit_test(a_planted_pose_comes_back_however_far_the_origin),
        cmocka_unit_test(too_few_correspondences_or_a_line_of_them_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
