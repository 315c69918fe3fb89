/* With c_i a cell's weight, E = - sum c_i y_i f_i + w2 cuts, where a cut counts the mean of its cells' weights, and a
 * wrong cell costs c_i. So, with d_i = c_i (y'_i - y_i),
 *     dl/dw1 = sum d_i s_i,   dl/dw2 = cuts(Y) - cuts(Y'),   dl/ds_i = d_i w1.
 *
 * A code depends on the dictionary through its active atoms A. With z_A = (D_A' D_A)^-1 dl/ds_A,
 *     dl/dD = -D Z S' + (X - D S) Z'. */
#include "tasks/affordance/learning.h"

#include "core/job.h"

percept_status learner_create(percept_job *job, int label, int nodes, part_learner *learner)
{
    *learner = (part_learner){label,
                              1,
                              .codes = job_alloc(job, nodes, sizeof(sparse_code)),
                              job_alloc(job, nodes, sizeof(float)),
                              job_alloc(job, nodes, sizeof(float)),
                              job_alloc(job, nodes, sizeof(bool))};
    return learner->codes && learner->unary && learner->weights && learner->violating
               ? field_workspace_create(job, nodes, &learner->space)
               : job_failure(job);
}

static void add_atom_gradient(const part_learner *learner, const part_model *part, const float *features,
                              const sparse_code *code, float unary_gradient, part_model *gradient)
{
    double z[FEATURE_COUNT];
    for (int i = 0; i < code->count; i++)
        z[i] = unary_gradient * part->weights[code->atoms[i]];
    if (!lasso_solve_active(&learner->tables, code, z))
        return;
    for (int k = 0; k < FEATURE_COUNT; k++) {
        double residual = features[k], mixed = 0;
        for (int i = 0; i < code->count; i++) {
            residual -= part->atoms[code->atoms[i]][k] * code->values[i];
            mixed += part->atoms[code->atoms[i]][k] * z[i];
        }
        for (int i = 0; i < code->count; i++)
            gradient->atoms[code->atoms[i]][k] += (float)(residual * z[i] - mixed * code->values[i]);
    }
}

double margin_loss(part_learner *learner, const part_model *part, const part_example *example, part_model *gradient)
{
    const grid_field *field = &example->field;
    sparse_code code = {0};
    lasso_prepare(part->atoms, &learner->tables);
    for (int node = 0; node < field->count; node++) {
        bool positive = example->labels[field->cells[node]] == learner->label;
        lasso_encode(&learner->tables, example->map.values[field->cells[node]], &code);
        learner->codes[node] = code;
        /* The Hamming term is a unary too: it favours the wrong label. */
        learner->weights[node] = positive ? learner->positive_weight : 1;
        learner->unary[node] = learner->weights[node] * (part_unary(part, &code) + (positive ? -0.5F : 0.5F));
    }
    field_graph_cut(field, learner->unary, learner->weights, part->smoothness, &learner->space, learner->violating);
    *gradient = (part_model){0};
    double loss = 0;
    for (int node = 0; node < field->count; node++) {
        bool positive = example->labels[field->cells[node]] == learner->label, chosen = learner->violating[node];
        for (int direction = 1; direction < DIRECTIONS; direction += 2) {
            int other = field->neighbours[node][direction];
            if (other >= 0)
                gradient->smoothness += (learner->weights[node] + learner->weights[other]) / 2 *
                                        (float)((positive != (example->labels[field->cells[other]] == learner->label)) -
                                                (chosen != learner->violating[other]));
        }
        if (chosen == positive)
            continue;
        const sparse_code *own = &learner->codes[node];
        float unary_gradient = (positive ? -2.0F : 2.0F) * learner->weights[node];
        loss += (positive ? -2.0 : 2.0) * learner->unary[node];
        gradient->bias += unary_gradient;
        for (int i = 0; i < own->count; i++)
            gradient->weights[own->atoms[i]] += unary_gradient * own->values[i];
        add_atom_gradient(learner, part, example->map.values[field->cells[node]], own, unary_gradient, gradient);
    }
    return loss + part->smoothness * gradient->smoothness;
}
