/* Jacobi's method: rotations that each clear one element off the diagonal. */
#include "geometry/eigen.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MAX_SWEEPS = 30 };

static void rotate_pair(double *a, double *b, double cosine, double sine)
{
    double first = *a;
    *a = cosine * first - sine * *b;
    *b = sine * first + cosine * *b;
}

static bool sweep(int size, double matrix[EIGEN_MAX][EIGEN_MAX], double vectors[EIGEN_MAX][EIGEN_MAX],
                  double negligible)
{
    bool rotated = false;
    for (int p = 0; p < size; p++) {
        for (int q = p + 1; q < size; q++) {
            if (!(fabs(matrix[p][q]) > negligible))
                continue;
            double ratio = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
            double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
            double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
            for (int k = 0; k < size; k++)
                rotate_pair(&matrix[k][p], &matrix[k][q], cosine, sine);
            for (int k = 0; k < size; k++) {
                rotate_pair(&matrix[p][k], &matrix[q][k], cosine, sine);
                rotate_pair(&vectors[p][k], &vectors[q][k], cosine, sine);
            }
            rotated = true;
        }
    }
    return rotated;
}

eigen_system eigen_solve(int size, double matrix[EIGEN_MAX][EIGEN_MAX])
{
    double vectors[EIGEN_MAX][EIGEN_MAX] = {{0}}, magnitude = 0;
    for (int i = 0; i < size; i++) {
        vectors[i][i] = 1;
        for (int j = i; j < size; j++)
            magnitude += fabs(matrix[j][i] = matrix[i][j]);
    }
    for (int round = 0; round < MAX_SWEEPS && sweep(size, matrix, vectors, 1e-13 * magnitude);)
        round++;
    eigen_system system = {0};
    for (int i = 0; i < size; i++) {
        int rank = 0;
        for (int j = 0; j < size; j++)
            rank += matrix[j][j] > matrix[i][i] || (matrix[j][j] == matrix[i][i] && j < i);
        system.values[rank] = matrix[i][i];
        memcpy(system.vectors[rank], vectors[i], sizeof vectors[i]);
    }
    return system;
}
