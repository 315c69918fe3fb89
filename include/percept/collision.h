/* Whether what an arm carries will pass through a machine's door, in a straight advance along the camera's axis.
 * It is judged from a picture; path.h judges any path from depth. This is no safety-rated function.
 * docs/reference/collisions.md gives the options and limits. */
#ifndef PERCEPT_COLLISION_H
#define PERCEPT_COLLISION_H

#include <percept/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Read-only once loaded: any number of jobs may use it at once. */
typedef struct percept_collision_model percept_collision_model;

/* `kernels` is NULL for the fastest code that the processor runs, "float32" to do without int8, or a set's name. */
percept_status percept_collision_model_load(const char *folder, const char *kernels, percept_collision_model **model,
                                            percept_error *error);
void percept_collision_model_destroy(percept_collision_model *model);

typedef struct {
    double range;           /* the distance sensor's reading, or NAN if there is none */
    double range_window[2]; /* the readings that mean the checking position */
    double margin;          /* the least clearance that is clear, in pixels; NAN for the model's own */
} percept_collision_options;

#define PERCEPT_COLLISION_DEFAULT_MIN_RANGE 0.02
#define PERCEPT_COLLISION_DEFAULT_MAX_RANGE 0.30
#define PERCEPT_COLLISION_MAX_RANGE 10

extern const percept_collision_options percept_collision_defaults;

/* Zero is not `clear`, so that a result which was never filled in moves no robot. */
typedef enum { PERCEPT_VERDICT_UNKNOWN, PERCEPT_VERDICT_COLLISION, PERCEPT_VERDICT_CLEAR } percept_verdict;

#define PERCEPT_COLLISION_REASONS(X)                                                                                   \
    X(PERCEPT_COLLISION_RANGE_MISSING, "range_missing")                                                                \
    X(PERCEPT_COLLISION_RANGE_OUTSIDE, "range_outside_window")                                                         \
    X(PERCEPT_COLLISION_DARK, "too_dark")                                                                              \
    X(PERCEPT_COLLISION_BLURRED, "blurred")                                                                            \
    X(PERCEPT_COLLISION_NO_WORKPIECE, "workpiece_unseen")                                                              \
    X(PERCEPT_COLLISION_NO_DOOR, "door_unseen")                                                                        \
    X(PERCEPT_COLLISION_UNFAMILIAR, "unfamiliar")                                                                      \
    X(PERCEPT_COLLISION_OVERLAP, "overlap")                                                                            \
    X(PERCEPT_COLLISION_WITHIN_MARGIN, "within_margin")                                                                \
    X(PERCEPT_COLLISION_DISAGREEMENT, "disagreement")                                                                  \
    X(PERCEPT_COLLISION_EDGE_HIDDEN, "edge_hidden")                                                                    \
    X(PERCEPT_COLLISION_EDGE_DOUBTFUL, "edge_doubtful")                                                                \
    X(PERCEPT_COLLISION_ROOM, "room_to_pass")                                                                          \
    X(PERCEPT_COLLISION_OBSTRUCTED, "obstructed")

#define PERCEPT_COLLISION_REASON_CONSTANT(constant, name) constant,
typedef enum {
    PERCEPT_COLLISION_REASONS(PERCEPT_COLLISION_REASON_CONSTANT) PERCEPT_COLLISION_REASON_COUNT
} percept_collision_reason;
#undef PERCEPT_COLLISION_REASON_CONSTANT

/* Pixels here are the frame's, at the door's distance. What it points to belongs to the job. */
typedef struct {
    percept_verdict verdict;
    percept_collision_reason reason;
    double margin;
    double clearance;   /* negative for an overlap; NAN where the reason comes before any measuring */
    double probability; /* of a collision, by the classifier; likewise */
    double gap[2][2];   /* the ends of the narrowest gap: on what is carried, and on the door */
    const uint8_t *labels;
    const struct percept_passage *passage; /* for the daemon's overlay */
} percept_collision;

/* Uses the frame's image and, if it has one, its camera. */
percept_status percept_check_collision(percept_job *job, const percept_collision_model *model,
                                       const percept_frame *frame, const percept_collision_options *options,
                                       percept_collision *found);

const char *percept_verdict_name(percept_verdict verdict);
const char *percept_collision_reason_name(percept_collision_reason reason);

#ifdef __cplusplus
}
#endif
#endif
