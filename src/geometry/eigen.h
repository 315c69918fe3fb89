/* Small symmetric matrices, for which a call into LAPACK would cost more than the work. */
#ifndef GEOMETRY_EIGEN_H
#define GEOMETRY_EIGEN_H

enum { EIGEN_MAX = 6 };

typedef struct {
    double values[EIGEN_MAX];             /* largest first */
    double vectors[EIGEN_MAX][EIGEN_MAX]; /* a row for each, of unit length */
} eigen_system;

/* Reads the upper triangle of the top left size x size block, and overwrites the matrix. */
eigen_system eigen_solve(int size, double matrix[EIGEN_MAX][EIGEN_MAX]);

#endif
