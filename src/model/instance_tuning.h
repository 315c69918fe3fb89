/* The tuned values of the instance grouping. They were chosen for overlap F on rendered and real frames that training
 * did not see. Distances are between embeddings, and a cell is two of the network's pixels wide. */
#ifndef MODEL_INSTANCE_TUNING_H
#define MODEL_INSTANCE_TUNING_H

/* As in training: two cells are on one object with the logit SAME_LOGIT less their distance, and a cell's own place
 * counts PLACE_GAIN for each cell of the offsets' grid. */
static const float SAME_LOGIT = 5, PLACE_GAIN = 0.25F;

static const float OBJECT_LOGIT = 0; /* above which a cell is on an object */

/* A link between cells costs their probability of contact, and this much for each unit of distance. */
static const float STEP_WEIGHT = 0.15F;
static const float FRAGMENT_COST = 0.3F;     /* of the dearest link that joins two fragments */
static const float FRAGMENT_DISTANCE = 1.5F; /* between two fragments that may be joined */
enum { FRAGMENT_CELLS = 6 };                 /* a smaller one joins by its cheapest link, whatever that costs */

/* Neighbours merge if their distance, plus CONTACT_WEIGHT times the mean contact on their border, is under this. */
static const float JOIN_DISTANCE = 7.5F, CONTACT_WEIGHT = 4.5F;
/* Added to that limit for a group that is only two cells deep along the border. Where depth and colour are out of
 * register, the strip between their edges looks like an object. */
static const float SLIVER_BONUS = 1;
static const float APART_DISTANCE = 3; /* under which groups merge though they do not touch */

enum { MIN_CELLS = 10 }; /* of an instance */
/* Thin things score low, since most of their cells are partly background. The allowance is in full for one that is all
 * outline. */
static const float MIN_SCORE = 0.77F, THIN_ALLOWANCE = 0.2F;

#endif
