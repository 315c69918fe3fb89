/* A model's weights as they serve to describe objects. That takes a network of its own, which is loaded when it is
 * first wanted, so that those who teach nothing spend no memory on it. */
#ifndef MODEL_RECOGNISER_H
#define MODEL_RECOGNISER_H

#include "model/network.h"

#include <percept/recognition.h>

/* `owner` is the model's own network, which must outlive the recogniser. After a failure too, it is to be destroyed. */
percept_status recogniser_create(const char *folder, const picture_network *owner, percept_recogniser **recogniser,
                                 percept_error *error);
/* Takes NULL. */
void recogniser_destroy(percept_recogniser *recogniser);

const recognition_settings *recogniser_settings(const percept_recogniser *recogniser);
percept_status recogniser_network(const percept_recogniser *recogniser, const picture_network **network,
                                  percept_error *error);

#endif
