#ifndef TASKS_RECOGNITION_CUTOUT_H
#define TASKS_RECOGNITION_CUTOUT_H

#include <percept/recognition.h>

/* Of segments[index], in the checked frame that they were found in. */
percept_status cutout_of_segment(percept_job *job, const percept_frame *frame, const percept_segments *found, int index,
                                 percept_cutout *cutout);
void cutout_release(percept_job *job, const percept_cutout *cutout);

#endif
