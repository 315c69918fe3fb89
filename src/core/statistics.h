#ifndef CORE_STATISTICS_H
#define CORE_STATISTICS_H

/* Of at least one value, by linear interpolation. Leaves the smaller values before that place and the larger after. */
double quantile(double *values, int count, double share);

static inline double median(double *values, int count)
{
    return quantile(values, count, 0.5);
}

#endif
