/* The weighted F-measure of Margolin, Zelnik-Manor and Tal, with beta = 1 and a 7x7 Gaussian of sigma 5. */
#ifndef CLI_EVAL_WEIGHTED_F_H
#define CLI_EVAL_WEIGHTED_F_H

#include "image/labels.h"

/* One class of one true picture, which must show it. */
typedef struct {
    label_picture truth;
    int label;
    int *nearest; /* for each pixel, the closest of the class */
    float *errors;
} f_reference;

percept_status f_reference_create(percept_job *job, const label_picture *truth, int label, f_reference *reference);

/* `levels` is the class's probability at each pixel, from 0 to 255. */
double weighted_f(const f_reference *reference, const uint8_t *levels);

#endif
