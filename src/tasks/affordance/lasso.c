/* An active-set method. With the signs of the active atoms fixed the problem is a linear system. Go towards its
 * solution, dropping any atom that would change sign on the way; then admit the atom that correlates most with what is
 * left, until none does by more than lambda. */
#include "tasks/affordance/lasso.h"

#include "core/common.h"
#include "geometry/cholesky.h"

enum { MAX_STEPS = 60 };
static const float SLACK = 1e-5F;
static const float NUDGE = 1e-12F; /* the least active value, which still has a sign */

static void correlate(const lasso_tables *tables, const float features[FEATURE_COUNT], quad correlations[ATOMS / 4])
{
    for (int q = 0; q < ATOMS / 4; q++) {
        quad sum = {0};
        for (int k = 0; k < FEATURE_COUNT; k++)
            sum += features[k] * tables->by_feature[k][q];
        correlations[q] = sum;
    }
}

void lasso_prepare(const float atoms[ATOMS][FEATURE_COUNT], lasso_tables *tables)
{
    for (int k = 0; k < FEATURE_COUNT; k++) {
        for (int q = 0; q < ATOMS / 4; q++)
            tables->by_feature[k][q] =
                (quad){atoms[4 * q][k], atoms[4 * q + 1][k], atoms[4 * q + 2][k], atoms[4 * q + 3][k]};
    }
    for (int atom = 0; atom < ATOMS; atom++)
        correlate(tables, atoms[atom], tables->gram[atom]);
}

bool lasso_solve_active(const lasso_tables *tables, const sparse_code *code, double *values)
{
    double matrix[CHOLESKY_MAX][CHOLESKY_MAX];
    for (int i = 0; i < code->count; i++) {
        for (int j = 0; j <= i; j++)
            matrix[i][j] = tables->gram[code->atoms[i]][code->atoms[j] / 4][code->atoms[j] % 4];
    }
    return cholesky_solve(code->count, matrix, values);
}

/* False if it stopped short of the target, and dropped an atom. */
static bool advance(sparse_code *code, const double *target)
{
    double share = 1;
    int dropped = -1;
    for (int i = 0; i < code->count; i++) {
        double crossing = target[i] * code->values[i] > 0 ? 2 : code->values[i] / (code->values[i] - target[i]);
        dropped = crossing <= share ? i : dropped;
        share = crossing <= share ? crossing : share;
    }
    for (int i = 0; i < code->count; i++) {
        float sign = copysignf(1, code->values[i]),
              moved = (float)(code->values[i] + share * (target[i] - code->values[i]));
        code->values[i] = sign * MAX(sign * moved, NUDGE);
    }
    if (dropped < 0)
        return true;
    code->count--;
    code->atoms[dropped] = code->atoms[code->count];
    code->values[dropped] = code->values[code->count];
    return false;
}

static bool admit(const lasso_tables *tables, const quad *correlations, sparse_code *code)
{
    quad left[ATOMS / 4], most = {0};
    for (int q = 0; q < ATOMS / 4; q++) {
        left[q] = correlations[q];
        for (int i = 0; i < code->count; i++)
            left[q] -= code->values[i] * tables->gram[code->atoms[i]][q];
        most = quad_max(most, quad_max(left[q], -left[q]));
    }
    most = quad_max(most, __builtin_shufflevector(most, most, 2, 3, 0, 1));
    float largest = most[0] > most[1] ? most[0] : most[1];
    if (largest <= LASSO_LAMBDA + SLACK || code->count == FEATURE_COUNT)
        return false;
    int atom = 0;
    while (atom < ATOMS - 1 && fabsf(left[atom / 4][atom % 4]) != largest)
        atom++;
    code->atoms[code->count] = (uint8_t)atom;
    code->values[code->count++] = copysignf(NUDGE, left[atom / 4][atom % 4]);
    return true;
}

void lasso_encode(const lasso_tables *tables, const float features[FEATURE_COUNT], sparse_code *code)
{
    quad correlations[ATOMS / 4];
    correlate(tables, features, correlations);
    for (int step = 0; step < MAX_STEPS; step++) {
        double target[FEATURE_COUNT];
        for (int i = 0; i < code->count; i++)
            target[i] = correlations[code->atoms[i] / 4][code->atoms[i] % 4] - copysignf(LASSO_LAMBDA, code->values[i]);
        if (!lasso_solve_active(tables, code, target)) {
            code->count--; /* the newest atom adds nothing to the others */
            return;
        }
        if (advance(code, target) && !admit(tables, correlations, code))
            return;
    }
}
