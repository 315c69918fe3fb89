/* The instance network's input. The training recipe's inputs.py makes the same channels: change both together. */
#ifndef MODEL_INSTANCE_INPUT_H
#define MODEL_INSTANCE_INPUT_H

#include "model/network.h"

/* Channels-last: normalised red, green and blue, all 0 without an image; then six from depth, all 0 at a hole. Those
 * are 1; the normal's two parts across the ray; relief at two scales; and height over the dominant plane. */
percept_status instance_input(percept_job *job, const picture_network *network, const percept_frame *frame,
                              const resampling *how, nn_array *input);

#endif
