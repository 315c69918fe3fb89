/* The values of an affordance mask. */
#ifndef TASKS_AFFORDANCE_LABELS_H
#define TASKS_AFFORDANCE_LABELS_H

#include <percept/affordance.h>

enum {
    LABEL_BACKGROUND,
    LABEL_GRASP,
    LABEL_CUT,
    LABEL_SCOOP,
    LABEL_CONTAIN,
    LABEL_POUND,
    LABEL_SUPPORT,
    LABEL_WRAP_GRASP,
    LABEL_COUNT
};

#endif
