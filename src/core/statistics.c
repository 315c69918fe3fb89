#include "core/statistics.h"

/* Hoare's selection. */
static void select_rank(double *values, int count, int rank)
{
    for (int low = 0, high = count - 1; low < high;) {
        double pivot = values[rank];
        int i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                double held = values[i];
                values[i++] = values[j];
                values[j--] = held;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
}

double quantile(double *values, int count, double share)
{
    double place = share * (count - 1);
    int rank = (int)place;
    select_rank(values, count, rank);
    if (place == rank)
        return values[rank];
    select_rank(values + rank + 1, count - rank - 1, 0);
    return values[rank] * (rank + 1 - place) + values[rank + 1] * (place - rank);
}
