/* From the instance network's outputs to numbered groups of cells.
 *
 * Cells on objects are first joined, cheapest link first, into fragments that cross no contact and are alike in their
 * embeddings. Neighbouring fragments are then merged by average linkage, on the mean contact along their border and the
 * distance of their mean embeddings, so that a gap in a contact does not join two objects. Last, parts that do not
 * touch are merged by their embeddings alone. */
#ifndef MODEL_INSTANCE_GROUPING_H
#define MODEL_INSTANCE_GROUPING_H

#include "model/instances.h"

enum { INSTANCE_EMBEDDING = 8 };
enum { LOGIT_OBJECT, LOGIT_CONTACT, LOGIT_OUTLINE, INSTANCE_LOGITS };

/* Channels-last. Logits are for each cell, and offsets for each two by two. */
typedef struct {
    int columns, rows; /* of the cells that show the frame */
    int stride;        /* cells in a row of the logits, with the padding; even */
    const float *logits, *offsets;
} instance_outputs;

/* Gives a map whose pixels are cells. Its instances have only their scores. */
percept_status instances_group(percept_job *job, const instance_outputs *outputs, instance_map *cells);

#endif
