/* Bins, totes and trays. docs/reference/bins.md gives the limits. */
#ifndef PERCEPT_BIN_H
#define PERCEPT_BIN_H

#include <percept/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In metres. Its origin is the middle of the inner floor, with z up. */
struct percept_bin {
    percept_vector inner_size; /* at the rim */
    double floor_size[2];      /* smaller than that where the walls slope */
    double wall;               /* thickness */
    bool has_pose;             /* or else it is found in each frame */
    percept_pose pose;         /* in the answer's frame */
};

percept_status percept_bin_check(const percept_bin *bin, percept_error *error);

typedef struct {
    percept_bin bin; /* has_pose is false if there is none */
    bool is_seen;    /* or else it is taken to be at its given pose */
    double fill;     /* the share of its volume */
} percept_found_bin;

/* The frame's `bin` or, if it names none, any rectangular container that the depth shows. */
percept_status percept_find_bin(percept_job *job, const percept_frame *frame, percept_found_bin *found);

#ifdef __cplusplus
}
#endif
#endif
