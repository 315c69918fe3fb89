/* The parts of the sparse dictionary and CRF, each against a slow way of getting the same answer. */
#include "unit.h"

#include "core/job.h"
#include "tasks/affordance/learning.h"

#include <string.h>

enum { COLUMNS = 4, ROWS = 3, CELLS = COLUMNS * ROWS };

static uint64_t seed = 1;

static float uniform(float low, float high)
{
    return low + (high - low) * (float)(random_next(&seed) % 100000) / 100000;
}

static int start(void **state)
{
    return !(*state = percept_job_create(NULL));
}

static int end(void **state)
{
    percept_job_destroy(*state);
    return 0;
}

/* Like real features, these lean one way, which makes atoms hard to tell apart. */
static void random_direction(float values[FEATURE_COUNT])
{
    float squares = 0;
    for (int k = 0; k < FEATURE_COUNT; k++) {
        values[k] = uniform(-0.6F, 1);
        squares += values[k] * values[k];
    }
    for (int k = 0; k < FEATURE_COUNT; k++)
        values[k] /= sqrtf(squares);
}

static part_model random_part(void)
{
    part_model part = {.bias = uniform(-0.2F, 0.2F), .smoothness = uniform(0.05F, 0.4F)};
    for (int atom = 0; atom < ATOMS; atom++) {
        random_direction(part.atoms[atom]);
        part.weights[atom] = uniform(-2, 2);
    }
    return part;
}

static void codes_meet_the_conditions_for_a_minimum(void **state)
{
    const part_model part = random_part();
    lasso_tables tables;
    sparse_code code = {0};
    lasso_prepare(part.atoms, &tables);
    for (int trial = 0; trial < 500; trial++) {
        float features[FEATURE_COUNT], dense[ATOMS] = {0};
        random_direction(features);
        lasso_encode(&tables, features, &code);
        assert_true(code.count > 0);
        for (int i = 0; i < code.count; i++) {
            dense[code.atoms[i]] = code.values[i];
            for (int k = 0; k < FEATURE_COUNT; k++)
                features[k] -= code.values[i] * part.atoms[code.atoms[i]][k];
        }
        for (int atom = 0; atom < ATOMS; atom++) {
            double correlation = 0;
            for (int k = 0; k < FEATURE_COUNT; k++)
                correlation += features[k] * part.atoms[atom][k];
            assert_near(correlation, copysignf(LASSO_LAMBDA, dense[atom]) * (dense[atom] != 0),
                        dense[atom] != 0 ? 1e-4 : LASSO_LAMBDA + 1e-4);
        }
    }
}

static grid_field make_field(percept_job *job, unsigned chosen_bits, field_workspace *space)
{
    uint8_t chosen[CELLS];
    grid_field field;
    for (int cell = 0; cell < CELLS; cell++)
        chosen[cell] = chosen_bits >> cell & 1;
    assert_int_equal(field_create(job, chosen, COLUMNS, ROWS, &field), PERCEPT_OK);
    assert_int_equal(field_workspace_create(job, CELLS, space), PERCEPT_OK);
    return field;
}

/* Works from the cells' places, and not from the field's own lists of neighbours. */
static double energy(const grid_field *field, const float *unary, const float *weights, float smoothness,
                     unsigned labels)
{
    double sum = 0;
    for (int a = 0; a < field->count; a++) {
        sum -= labels >> a & 1 ? unary[a] : -unary[a];
        for (int b = a + 1; b < field->count; b++) {
            int apart = field->cells[b] - field->cells[a];
            if ((apart == COLUMNS || (apart == 1 && field->cells[b] % COLUMNS)) && (labels >> a ^ labels >> b) & 1)
                sum += smoothness * (weights ? (weights[a] + weights[b]) / 2 : 1);
        }
    }
    return sum;
}

static void the_cut_has_the_least_energy_of_all_labellings(void **state)
{
    for (int trial = 0; trial < 150; trial++) {
        field_workspace space;
        grid_field field = make_field(*state, trial % 2 ? ~0U : (unsigned)(random_next(&seed) | 0x66), &space);
        float unary[CELLS], weights[CELLS], smoothness = trial % 10 ? uniform(0, 1) : 0;
        bool positive[CELLS];
        for (int node = 0; node < CELLS; node++) {
            unary[node] = uniform(-1, 1);
            weights[node] = uniform(0.3F, 2);
        }
        field_graph_cut(&field, unary, weights, smoothness, &space, positive);
        unsigned found = 0;
        double least = INFINITY;
        for (int node = 0; node < field.count; node++)
            found |= (unsigned)positive[node] << node;
        for (unsigned labels = 0; labels < 1U << field.count; labels++)
            least = fmin(least, energy(&field, unary, weights, smoothness, labels));
        assert_near(energy(&field, unary, weights, smoothness, found), least, 1e-4);
    }
}

static void marginals_are_exact_on_a_tree_and_close_on_a_grid(void **state)
{
    const unsigned comb = 0x55f;
    for (int trial = 0; trial < 40; trial++) {
        field_workspace space;
        grid_field field = make_field(*state, trial % 2 ? ~0U : comb, &space);
        float unary[CELLS], smoothness = uniform(0, trial % 2 ? 0.7F : 3);
        double sums[CELLS] = {0}, total = 0;
        for (int node = 0; node < CELLS; node++)
            unary[node] = uniform(-1, 1);
        for (unsigned labels = 0; labels < 1U << field.count; labels++) {
            double weight = exp(-energy(&field, unary, NULL, smoothness, labels));
            total += weight;
            for (int node = 0; node < field.count; node++)
                sums[node] += weight * (labels >> node & 1);
        }
        field_marginals(&field, unary, smoothness, 6, &space);
        for (int node = 0; node < field.count; node++)
            assert_near(unary[node], sums[node] / total, trial % 2 ? 0.02 : 1e-5);
    }
}

static double nudged_loss(part_learner *learner, const part_model *part, const part_example *example, int index,
                          float nudge)
{
    float values[PART_FLOATS];
    part_model moved, unused;
    memcpy(values, part, sizeof values);
    values[index] += nudge;
    memcpy(&moved, values, sizeof values);
    return margin_loss(learner, &moved, example, &unused);
}

static void gradients_agree_with_finite_differences(void **state)
{
    const float step = 1e-3F;
    int checked = 0, kinks = 0;
    for (int trial = 0; trial < 4; trial++) {
        float features[CELLS][FEATURE_COUNT], slopes[PART_FLOATS];
        uint8_t labels[CELLS];
        part_learner learner;
        part_example example = {{COLUMNS, ROWS, features}, labels, make_field(*state, ~0U, &(field_workspace){0})};
        for (int cell = 0; cell < CELLS; cell++) {
            random_direction(features[cell]);
            labels[cell] = cell % COLUMNS < 2 ? 3 : 0;
        }
        assert_int_equal(learner_create(*state, 3, CELLS, &learner), PERCEPT_OK);
        learner.positive_weight = 2.5F;
        part_model part = random_part(), gradient;
        double loss = margin_loss(&learner, &part, &example, &gradient);
        assert_true(loss > 0);
        memcpy(slopes, &gradient, sizeof slopes);
        for (int i = 0; i < PART_FLOATS; i++) {
            double ahead = (nudged_loss(&learner, &part, &example, i, step) - loss) / step;
            double behind = (loss - nudged_loss(&learner, &part, &example, i, -step)) / step;
            /* The loss has a kink wherever an atom joins a code. */
            bool smooth = fabs(ahead - behind) < 0.03 + 0.02 * fabs(ahead);
            kinks += !smooth;
            checked += smooth && fabsf(slopes[i]) > 0.5F;
            if (smooth)
                assert_near(slopes[i], (ahead + behind) / 2, 0.02 + 0.01 * fabs(ahead));
        }
    }
    assert_true(checked > 400 && kinks < checked / 4);
}

enum { SIDE = 15, MIDDLE = SIDE / 2 };
static const double STEP = 0.004, RADIUS = 0.06;

/* Where each ray meets a sphere or, with `axis`, a cylinder: its near side, or its far side as a hollow. */
static height_map round_surface(vec3 points[SIDE * SIDE], vec3 centre, vec3 axis, bool hollow)
{
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            vec3 ray = {0.2 + (column - MIDDLE) * STEP, -0.1 + (row - MIDDLE) * STEP, 1};
            vec3 direction = vec3_step(ray, -vec3_dot(ray, axis), axis),
                 to = vec3_step(centre, -vec3_dot(centre, axis), axis);
            double a = vec3_dot(direction, direction), b = vec3_dot(direction, to),
                   root = sqrt(b * b - a * (vec3_dot(to, to) - RADIUS * RADIUS));
            points[row * SIDE + column] = vec3_scale(ray, (b + (hollow ? root : -root)) / a);
        }
    }
    return (height_map){.how = {.width = SIDE, .height = SIDE}, .step = {STEP, STEP}, .points = points};
}

static void curvatures_of_spheres_and_cylinders_keep_their_sign(void **state)
{
    vec3 points[SIDE * SIDE], centre = {0.14 + 0.015, -0.07 + 0.01, 0.7};
    for (int kind = 0; kind < 4; kind++) {
        bool hollow = kind & 1, straight = kind & 2;
        vec3 axis = straight ? vec3_unit((vec3){1, 2, 0.5}) : (vec3){0};
        height_map surface = round_surface(points, centre, axis, hollow);
        local_shape shape;
        assert_true(shape_at(&surface, MIDDLE, MIDDLE, &shape));
        vec3 outward = vec3_subtract(points[MIDDLE * SIDE + MIDDLE], centre);
        outward = vec3_unit(vec3_step(outward, -vec3_dot(outward, axis), axis));
        assert_near(vec3_dot(shape.normal, outward), hollow ? -1 : 1, 1e-4);
        assert_near(shape.mean * RADIUS, (hollow ? 1 : -1) * (straight ? 0.5 : 1), 0.02);
        assert_near(shape.gaussian * RADIUS * RADIUS, !straight, 0.04);
    }
}

static void neighbourhoods_stop_at_jumps_and_holes(void **state)
{
    vec3 points[SIDE * SIDE], up = vec3_unit((vec3){0, -1, -1});
    for (int cell = 0; cell < SIDE * SIDE; cell++) {
        int column = cell % SIDE, row = cell / SIDE;
        vec3 ray = {(column - MIDDLE) * 0.007, (row - MIDDLE) * 0.007, 1};
        double offset = column > MIDDLE ? 0.45 : 0.5; /* a block's top, 50 mm above the table */
        points[cell] = vec3_scale(ray, cell % 11 == 3 ? 0 : -offset / vec3_dot(up, ray));
    }
    height_map surface = {.how = {.width = SIDE, .height = SIDE},
                          .support.plane = {up, .offset = 0.5},
                          .step = {0.007, 0.007},
                          .points = points};
    feature_map map;
    assert_int_equal(features_compute(*state, &surface, &map), PERCEPT_OK);
    for (int cell = SIDE; cell < SIDE * (SIDE - 1); cell++) {
        for (int k = 0; k < FEATURE_COUNT; k++)
            assert_near(map.values[cell][k], k == NORMAL + 2 && points[cell].z > 0, 0.01);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(codes_meet_the_conditions_for_a_minimum),
        cmocka_unit_test(the_cut_has_the_least_energy_of_all_labellings),
        cmocka_unit_test(marginals_are_exact_on_a_tree_and_close_on_a_grid),
        cmocka_unit_test(gradients_agree_with_finite_differences),
        cmocka_unit_test(curvatures_of_spheres_and_cylinders_keep_their_sign),
        cmocka_unit_test(neighbourhoods_stop_at_jumps_and_holes),
    };
    return cmocka_run_group_tests(tests, start, end);
}
