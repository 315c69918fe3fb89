#include "core/statistics.h"

#include "core/common.h"

/* Moves those under the pivot to the front, with those equal to it if asked, and gives their number. Lomuto's scheme
 * needs no branch, and half of Hoare's would be mispredicted. */
INLINE int partition(double *values, int count, double pivot, bool takes_equal)
{
    int taken = 0;
    for (int i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[taken];
        values[taken] = value;
        taken += takes_equal ? !(value > pivot) : value < pivot;
    }
    return taken;
}

/* Quickselect. For a rank near an end, the pivot leans that way. */
static void select_rank(double *values, int count, int rank)
{
    for (uint64_t seed = 1; count > 1;) {
        double a = values[random_next(&seed) % count], b = values[count / 4], c = values[count - 1 - count / 4];
        double low = MIN(a, b), high = MAX(a, b);
        double pivot = rank < count / 8 ? MIN(low, c) : count - rank < count / 8 ? MAX(high, c) : CLAMP(c, low, high);
        int below = partition(values, count, pivot, false);
        if (rank < below) {
            count = below;
            continue;
        }
        below = below ? below : partition(values, count, pivot, true);
        if (rank < below)
            return;
        values += below;
        count -= below;
        rank -= below;
    }
}

double quantile(double *values, int count, double share)
{
    double place = share * (count - 1);
    int rank = (int)place;
    select_rank(values, count, rank);
    if (place == rank)
        return values[rank];
    double next = values[rank + 1];
    for (int i = rank + 2; i < count; i++)
        next = MIN(next, values[i]);
    return values[rank] * (rank + 1 - place) + next * (place - rank);
}
