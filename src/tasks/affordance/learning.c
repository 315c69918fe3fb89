/* The dictionary starts from k-means, the weights from a linear SVM, and the smoothness at 1. Then all of them follow
 * the margin loss, frame by frame, by Adam. */
#include "tasks/affordance/learning.h"

#include "core/common.h"

#include <cblas.h>
#include <string.h>

enum {
    EPOCHS = 3,
    KMEANS_SAMPLES = 8000,
    KMEANS_ITERATIONS = 12,
    MAX_DRAWS = 2000,
    MIN_STEPS_AN_EPOCH = 300,
    MAX_VISITS_AN_EPOCH = 8
};
static const float ATOM_RATE = 0.004F, WEIGHT_RATE = 0.02F, SVM_RATE = 0.06F, WEIGHT_DECAY = 0.02F;
static const float ADAM_BETA1 = 0.9F, ADAM_BETA2 = 0.999F, ADAM_EPSILON = 1e-8F;
/* A part's cells together weigh as much as all the others. */
static const double MAX_POSITIVE_WEIGHT = 100;

typedef struct {
    part_learner *learner;
    const part_example *examples;
    int count;
    uint64_t seed;
} training_set;

static void balance_classes(const training_set *set)
{
    double positive = 1, all = 2;
    for (const part_example *example = set->examples; example < set->examples + set->count; example++) {
        all += example->field.count;
        for (int node = 0; node < example->field.count; node++)
            positive += example->labels[example->field.cells[node]] == set->learner->label;
    }
    set->learner->positive_weight = (float)CLAMP((all - positive) / positive, 1, MAX_POSITIVE_WEIGHT);
}

static const float *sample_cell(training_set *set, bool positive)
{
    for (int draw = 0;; draw++) {
        const part_example *example = &set->examples[random_next(&set->seed) % set->count];
        int cell = example->field.cells[random_next(&set->seed) % example->field.count];
        if (!positive || draw == MAX_DRAWS || example->labels[cell] == set->learner->label)
            return example->map.values[cell];
    }
}

static void set_length(float atom[FEATURE_COUNT], float least)
{
    cblas_sscal(FEATURE_COUNT, 1 / fmaxf(cblas_snrm2(FEATURE_COUNT, atom, 1), least), atom, 1);
}

/* On the sphere, and on cells of which half are the part's. */
static void initialise_atoms(training_set *set, part_model *part)
{
    const float *cells[KMEANS_SAMPLES];
    for (int i = 0; i < KMEANS_SAMPLES; i++)
        cells[i] = sample_cell(set, i % 2);
    for (int atom = 0; atom < ATOMS; atom++)
        memcpy(part->atoms[atom], cells[atom], sizeof part->atoms[atom]);
    for (int iteration = 0; iteration < KMEANS_ITERATIONS; iteration++) {
        float sums[ATOMS][FEATURE_COUNT];
        memcpy(sums, part->atoms, sizeof sums);
        for (int i = 0; i < KMEANS_SAMPLES; i++) {
            float cosines[ATOMS];
            cblas_sgemv(CblasRowMajor, CblasNoTrans, ATOMS, FEATURE_COUNT, 1, part->atoms[0], FEATURE_COUNT, cells[i],
                        1, 0, cosines, 1);
            cblas_saxpy(FEATURE_COUNT, 1, cells[i], 1, sums[cblas_ismax(ATOMS, cosines, 1)], 1);
        }
        for (int atom = 0; atom < ATOMS; atom++)
            set_length(sums[atom], 1e-9F);
        memcpy(part->atoms, sums, sizeof sums);
    }
}

static void reconstruction_gradient(training_set *set, const part_model *part, part_model *gradient)
{
    *gradient = (part_model){0};
    lasso_prepare(part->atoms, &set->learner->tables);
    for (int draw = 0; draw < ATOMS * 4; draw++) {
        const float *features = sample_cell(set, draw % 2);
        sparse_code code = {0};
        lasso_encode(&set->learner->tables, features, &code);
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
static void run_adam(training_set *set, phase plan, part_model *part)
{
    enum { FIRST_WEIGHT = ATOMS * FEATURE_COUNT };
    float mean[PART_FLOATS] = {0}, square[PART_FLOATS] = {0}, values[PART_FLOATS], derivatives[PART_FLOATS];
    for (int step = 1, steps = plan.epochs * CLAMP(MIN_STEPS_AN_EPOCH, set->count, MAX_VISITS_AN_EPOCH * set->count);
         step <= steps; step++) {
        part_model gradient;
        if (plan.reconstructs)
            reconstruction_gradient(set, part, &gradient);
        else
            margin_loss(set->learner, part, &set->examples[step % set->count], &gradient);
        float rate_factor = (1 - (float)step / (float)steps) * sqrtf(1 - powf(ADAM_BETA2, (float)step)) /
                            (1 - powf(ADAM_BETA1, (float)step));
        memcpy(values, part, sizeof values);
        memcpy(derivatives, &gradient, sizeof derivatives);
        for (int i = 0; i < PART_FLOATS; i++) {
            float rate = i < FIRST_WEIGHT      ? plan.atom_rate
                         : i < PART_FLOATS - 1 ? plan.weight_rate
                                               : plan.smoothness_rate;
            float derivative = derivatives[i] + (i < FIRST_WEIGHT ? 0 : WEIGHT_DECAY * values[i]);
            mean[i] += (1 - ADAM_BETA1) * (derivative - mean[i]);
            square[i] += (1 - ADAM_BETA2) * (derivative * derivative - square[i]);
            values[i] -= rate_factor * rate * mean[i] / (sqrtf(square[i]) + ADAM_EPSILON);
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
    training_set set = {learner, examples, count, learner->label};
    *part = (part_model){0};
    balance_classes(&set);
    initialise_atoms(&set, part);
    if (scheme != LEARN_JOINTLY)
        run_adam(&set, (phase){1, true, .atom_rate = ATOM_RATE}, part);
    /* With no smoothness the margin loss is the hinge loss, and so this is the SVM. */
    run_adam(&set, (phase){scheme == LEARN_CODING ? 1 + EPOCHS : 1, .weight_rate = SVM_RATE}, part);
    if (scheme == LEARN_CODING)
        return;
    part->smoothness = 1;
    run_adam(&set, (phase){EPOCHS, false, scheme == LEARN_JOINTLY ? ATOM_RATE : 0, WEIGHT_RATE, WEIGHT_RATE}, part);
}
