/* Naming segments after a few photographs of each object. docs/reference/objects.md gives the limits.
 *
 * A cutout is one object taken out of a frame. A recogniser describes it, and names the segments of later frames that
 * are alike. The caller keeps the descriptors, and the cutouts too if they are to outlast a change of model. */
#ifndef PERCEPT_RECOGNITION_H
#define PERCEPT_RECOGNITION_H

#include <percept/place.h>
#include <percept/segment.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any number of jobs may use it at once. */
typedef struct percept_recogniser percept_recogniser;

/* It belongs to the model, and loads a network from that one's folder when it is first used. NULL unless its
 * model.json has `recognition`. */
const percept_recogniser *percept_place_model_recogniser(const percept_place_model *model);

/* Equal only for recognisers that give the same descriptors. */
const char *percept_recogniser_hash(const percept_recogniser *recogniser);
size_t percept_recogniser_descriptor_length(const percept_recogniser *recogniser);

#define PERCEPT_CUTOUT_MIN_AREA 25
#define PERCEPT_CUTOUT_MAX_SIDE 320

typedef struct {
    percept_image image; /* a square, a little wider than the object */
    percept_mask mask;
    double length; /* metres across the line of sight, along its longest axis; 0 without depth */
} percept_cutout;

/* The part of the image round what the frame's mask selects, reduced if need be. It belongs to the job. */
percept_status percept_cut_out(percept_job *job, const percept_frame *frame, percept_cutout *cutout);

/* The descriptor belongs to the job. */
percept_status percept_describe_cutout(percept_job *job, const percept_recogniser *recogniser,
                                       const percept_cutout *cutout, const float **descriptor);

typedef struct {
    const char *object; /* its name */
    const float *descriptor;
} percept_object_view;

/* Smaller segments past this many get no name. */
#define PERCEPT_MAX_NAMED_SEGMENTS 200

/* Sets `object` of each segment that is like one object's views and unlike all others'. An object's views must
 * follow each other, and the segments borrow their names. With no views, it computes nothing. */
percept_status percept_name_segments(percept_job *job, const percept_recogniser *recogniser, const percept_frame *frame,
                                     const percept_object_view *views, int view_count, percept_segments *found);

/* Leaves only the segments with this name, in the list and in both pictures. */
percept_status percept_keep_named_segments(percept_job *job, const char *object, percept_segments *found);

#ifdef __cplusplus
}
#endif
#endif
