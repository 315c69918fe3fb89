/* An active-set method. With the signs of the active atoms fixed the problem is a linear system. Step towards its
 * solution, dropping any atom that would change sign on the way; then activate the atom that correlates most with the
 * residual, until none does by more than lambda. */
#include "tasks/affordance/lasso.h"

#include "core/common.h"
#include "geometry/cholesky.h"

enum { MAX_STEPS = 60 };
static const float TOLERANCE = 1e-5F;
static const float MIN_MAGNITUDE = 1e-12F; /* the least active value, which still has a sign */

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

/* The functions below take the code's count apart from it, so that a step can be compiled for each small count. */

INLINE bool solve(const lasso_tables *tables, const sparse_code *code, int count, double *values)
{
    double matrix[CHOLESKY_MAX][CHOLESKY_MAX];
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++)
            matrix[i][j] = tables->gram[code->atoms[i]][code->atoms[j] / 4][code->atoms[j] % 4];
    }
    return cholesky_solve(count, matrix, values);
}

bool lasso_solve_active(const lasso_tables *tables, const sparse_code *code, double *values)
{
    return solve(tables, code, code->count, values);
}

/* False if it stopped short of the target, and dropped an atom. */
INLINE bool line_search(sparse_code *code, int count, const double *target)
{
    bool keeps_signs = true;
    for (int i = 0; i < count; i++)
        keeps_signs &= target[i] * code->values[i] > 0;
    double share = 1;
    int dropped = 0;
    for (int i = 0; !keeps_signs && i < count; i++) {
        double crossing = target[i] * code->values[i] > 0 ? 2 : code->values[i] / (code->values[i] - target[i]);
        dropped = crossing <= share ? i : dropped;
        share = crossing <= share ? crossing : share;
    }
    for (int i = 0; i < count; i++) {
        float sign = copysignf(1, code->values[i]),
              moved = (float)(code->values[i] + share * (target[i] - code->values[i]));
        code->values[i] = sign * MAX(sign * moved, MIN_MAGNITUDE);
    }
    if (keeps_signs)
        return true;
    code->count--;
    code->atoms[dropped] = code->atoms[code->count];
    code->values[dropped] = code->values[code->count];
    return false;
}

INLINE bool activate_atom(const lasso_tables *tables, const quad *correlations, sparse_code *code, int count)
{
    /* Each magnitude carries its atom's number in its lowest bits, so the largest names itself. */
    enum { NUMBER_BITS = 63 };
    quad residual[ATOMS / 4], most = {0};
    for (int q = 0; q < ATOMS / 4; q++) {
        residual[q] = correlations[q];
        for (int i = 0; i < count; i++)
            residual[q] -= code->values[i] * tables->gram[code->atoms[i]][q];
        most = quad_max(
            most, (quad)(((quad_bits)residual[q] & (INT32_MAX - NUMBER_BITS)) | ((quad_bits){0, 1, 2, 3} + 4 * q)));
    }
    most = quad_max(most, __builtin_shufflevector(most, most, 2, 3, 0, 1));
    most = quad_max(most, __builtin_shufflevector(most, most, 1, 0, 3, 2));
    if (most[0] <= LASSO_LAMBDA + TOLERANCE || count == FEATURE_COUNT)
        return false;
    int atom = ((quad_bits)most)[0] & NUMBER_BITS;
    code->atoms[count] = (uint8_t)atom;
    code->values[count] = copysignf(MIN_MAGNITUDE, residual[atom / 4][atom % 4]);
    code->count++;
    return true;
}

/* False once the code is the best. */
INLINE bool improve(const lasso_tables *tables, const quad *correlations, sparse_code *code, int count)
{
    double target[FEATURE_COUNT];
    for (int i = 0; i < count; i++)
        target[i] = correlations[code->atoms[i] / 4][code->atoms[i] % 4] - copysignf(LASSO_LAMBDA, code->values[i]);
    if (!solve(tables, code, count, target)) {
        code->count--; /* the newest atom adds nothing to the others */
        return false;
    }
    return !line_search(code, count, target) || activate_atom(tables, correlations, code, count);
}

#define IMPROVE_WITH(count)                                                                                            \
    case count:                                                                                                        \
        goes_on = improve(tables, correlations, code, count);                                                          \
        break

void lasso_encode(const lasso_tables *tables, const float features[FEATURE_COUNT], sparse_code *code)
{
    quad correlations[ATOMS / 4];
    correlate(tables, features, correlations);
    bool goes_on = true;
    for (int step = 0; goes_on && step < MAX_STEPS; step++) {
        switch (code->count) {
            IMPROVE_WITH(2);
            IMPROVE_WITH(3);
            IMPROVE_WITH(4);
            IMPROVE_WITH(5);
            IMPROVE_WITH(6);
            IMPROVE_WITH(7);
        default:
            goes_on = improve(tables, correlations, code, code->count);
        }
    }
}
