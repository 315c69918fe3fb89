/* A calibration file's distortion. It is kept whole, or the file is refused. */
#ifndef SERVICE_CALIBRATION_CALIBRATION_LENS_H
#define SERVICE_CALIBRATION_CALIBRATION_LENS_H

#include "core/job.h"
#include "service/calibration/calibration_fields.h"

#include <percept/camera.h>

/* `model` may be NULL where the number of coefficients tells it. */
percept_status lens_from_list(percept_job *job, const char *model, number_list list, percept_camera *optics);

/* `model` is the user's word, which goes before the file's, or NULL. */
percept_status lens_from_fields(percept_job *job, const cJSON *json, const char *model, percept_camera *optics);

#endif
