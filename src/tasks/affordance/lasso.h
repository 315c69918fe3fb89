/* Sparse codes: s = argmin |x - D s|^2 / 2 + lambda |s|_1. */
#ifndef TASKS_AFFORDANCE_LASSO_H
#define TASKS_AFFORDANCE_LASSO_H

#include "core/quad.h"
#include "tasks/affordance/features.h"

enum { ATOMS = 40 };

typedef struct {
    quad by_feature[FEATURE_COUNT][ATOMS / 4], gram[ATOMS][ATOMS / 4];
} lasso_tables;

/* The atoms that are not zero, which are never more than the features. Starts zeroed. */
typedef struct {
    int count;
    uint8_t atoms[FEATURE_COUNT];
    float values[FEATURE_COUNT];
} sparse_code;

void lasso_prepare(const float atoms[ATOMS][FEATURE_COUNT], lasso_tables *tables);

/* Exact. It starts from the code that it is given, so a neighbour's makes it quick. */
void lasso_encode(const lasso_tables *tables, const float features[FEATURE_COUNT], sparse_code *code);

/* Solves (D_A' D_A) z = values, for a code's atoms A, in place. False if those are dependent. */
bool lasso_solve_active(const lasso_tables *tables, const sparse_code *code, double *values);

#endif
