/* The dictionary starts from k-means, the weights from a linear SVM, and the smoothness at 1. Then all of them follow
 * the margin loss, frame by frame, by Adam. */
#include "tasks/affordance/learning.h"

#include "core/common.h"

#include <string.h>

enum {
    EPOCHS = 3,
    CLUSTERED = 8000,
    CLUSTER_ROUNDS = 12,
    MAX_DRAWS = 2000,
    MIN_STEPS_AN_EPOCH = 300,
    MAX_VISITS_AN_EPOCH = 8
};
static const float ATOM_RATE = 0.004F, WEIGHT_RATE = 0.02F, SVM_RATE = 0.06F, GAMMA = 0.02F;
static const float MOMENTUM = 0.9F, SQUARE_MOMENTUM = 0.999F, EPSILON = 1e-8F;
/* A part's cells together weigh as much as all the others. */
static const double MAX_POSITIVE_WEIGHT = 100;

typedef struct {
    part_learner *learner;
    const part_example *examples;
    int count;
    uint64_t seed;
} schooling;

static void weigh_classes(const schooling *school)
{
    double positive = 1, all = 2;
    for (const part_example *example = school->examples; example < school->examples + school->count; example++) {
        all += example->field.count;
        for (int node = 0; node < example->field.count; node++)
            positive += example->labels[example->field.cells[node]] == school->learner->label;
    }
    school->learner->positive_weight = (float)CLAMP((all - positive) / positive, 1, MAX_POSITIVE_WEIGHT);
}

static const float *draw_cell(schooling *school, bool positive)
{
    for (int draw = 0;; draw++) {
        const part_example *example = &school->examples[random_next(&school->seed) % school->count];
        int cell = example->field.cells[random_next(&school->seed) % example->field.count];
        if (!positive || draw == MAX_DRAWS || example->labels[cell] == school->learner->label)
            return example->map.values[cell];
    }
}

static void set_length(float atom[FEATURE_COUNT], float least)
{
    float squares = 0;
    for (int k = 0; k < FEATURE_COUNT; k++)
        squares += atom[k] * atom[k];
    for (int k = 0; k < FEATURE_COUNT; k++)
        atom[k] /= MAX(sqrtf(squares), least);
}

/* On the sphere, and on cells of which half are the part's. */
static void cluster(schooling *school, part_model *part)
{
    const float *cells[CLUSTERED];
    for (int i = 0; i < CLUSTERED; i++)
        cells[i] = draw_cell(school, i % 2);
    for (int atom = 0; atom < ATOMS; atom++)
        memcpy(part->atoms[atom], cells[atom], sizeof part->atoms[atom]);
    for (int round = 0; round < CLUSTER_ROUNDS; round++) {
        float sums[ATOMS][FEATURE_COUNT];
        memcpy(sums, part->atoms, sizeof sums);
        for (int i = 0; i < CLUSTERED; i++) {
            int nearest = 0;
            float most = -INFINITY;
            for (int atom = 0; atom < ATOMS; atom++) {
                float likeness = 0;
                for (int k = 0; k < FEATURE_COUNT; k++)
                    likeness += part->atoms[atom][k] * cells[i][k];
                nearest = likeness > most ? atom : nearest;
                most = MAX(most, likeness);
            }
            for (int k = 0; k < FEATURE_COUNT; k++)
                sums[nearest][k] += cells[i][k];
        }
        for (int atom = 0; atom < ATOMS; atom++)
            set_length(sums[atom], 1e-9F);
        memcpy(part->atoms, sums, sizeof sums);
    }
}

static void reconstruction_gradient(schooling *school, const part_model *part, part_model *gradient)
{
    *gradient = (part_model){0};
    lasso_prepare(part->atoms, &school->learner->tables);
    for (int draw = 0; draw < ATOMS * 4; draw++) {
        const float *features = draw_cell(school, draw % 2);
        sparse_code code = {0};
        lasso_encode(&school->learner->tables, features, &code);
        for (int k = 0; k < FEATURE_COUNT; k++) {
            float residual = features[k];
            for (int i = 0; i < code.count; i++)
                residual -= part->atoms[code.atoms[i]][k] * code.values[i];
            for (int i = 0; i < code.count; i++)
                gradient->atoms[code.atoms[i]][k] -= residual * code.values[i];
        }
    }
}

typedef struct {
    int epochs;
    bool reconstructs; /* in place of the margin loss */
    float atom_rate, weight_rate, smoothness_rate;
} phase;

/* The rates fall evenly to 0. */
static void descend(schooling *school, phase plan, part_model *part)
{
    enum { FIRST_WEIGHT = ATOMS * FEATURE_COUNT };
    float mean[PART_FLOATS] = {0}, square[PART_FLOATS] = {0}, values[PART_FLOATS], slopes[PART_FLOATS];
    for (int step = 1,
             steps = plan.epochs * CLAMP(MIN_STEPS_AN_EPOCH, school->count, MAX_VISITS_AN_EPOCH * school->count);
         step <= steps; step++) {
        part_model gradient;
        if (plan.reconstructs)
            reconstruction_gradient(school, part, &gradient);
        else
            margin_loss(school->learner, part, &school->examples[step % school->count], &gradient);
        float fading = (1 - (float)step / (float)steps) * sqrtf(1 - powf(SQUARE_MOMENTUM, (float)step)) /
                       (1 - powf(MOMENTUM, (float)step));
        memcpy(values, part, sizeof values);
        memcpy(slopes, &gradient, sizeof slopes);
        for (int i = 0; i < PART_FLOATS; i++) {
            float rate = i < FIRST_WEIGHT      ? plan.atom_rate
                         : i < PART_FLOATS - 1 ? plan.weight_rate
                                               : plan.smoothness_rate;
            float slope = slopes[i] + (i < FIRST_WEIGHT ? 0 : GAMMA * values[i]);
            mean[i] += (1 - MOMENTUM) * (slope - mean[i]);
            square[i] += (1 - SQUARE_MOMENTUM) * (slope * slope - square[i]);
            values[i] -= fading * rate * mean[i] / (sqrtf(square[i]) + EPSILON);
        }
        memcpy(part, values, sizeof values);
        part->smoothness = MAX(part->smoothness, 0);
        for (int atom = 0; atom < ATOMS; atom++)
            set_length(part->atoms[atom], 1);
    }
}

void part_learn(part_learner *learner, const part_example *examples, int count, learning_scheme scheme,
                part_model *part)
{
    schooling school = {learner, examples, count, learner->label};
    *part = (part_model){0};
    weigh_classes(&school);
    cluster(&school, part);
    if (scheme != LEARN_JOINTLY)
        descend(&school, (phase){1, true, .atom_rate = ATOM_RATE}, part);
    /* With no smoothness the margin loss is the hinge loss, and so this is the SVM. */
    descend(&school, (phase){scheme == LEARN_CODING ? 1 + EPOCHS : 1, .weight_rate = SVM_RATE}, part);
    if (scheme == LEARN_CODING)
        return;
    part->smoothness = 1;
    descend(&school, (phase){EPOCHS, false, scheme == LEARN_JOINTLY ? ATOM_RATE : 0, WEIGHT_RATE, WEIGHT_RATE}, part);
}
