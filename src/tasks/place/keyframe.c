/* What is kept of a frame, so that later queries can be verified against it. */
#include "image/jpeg.h"
#include "image/resample.h"
#include "tasks/place/landmarks.h"
#include "tasks/place/model.h"
#include "tasks/place/tuning.h"

enum { MAX_BYTES = 24000, BEST_QUALITY = 88, QUALITY_STEP = 14 };

static percept_status make_thumbnail(percept_job *job, const percept_image *image, percept_file *jpeg)
{
    percept_image small;
    TRY(image_reduce(job, image, THUMBNAIL_SIDE, &small));
    for (int quality = BEST_QUALITY;; quality -= QUALITY_STEP) {
        TRY(jpeg_encode(job, &small, quality, JPEG_HALF_COLOUR, jpeg));
        if (jpeg->size <= MAX_BYTES || quality <= QUALITY_STEP)
            return PERCEPT_OK;
        job_release(job, jpeg->bytes);
    }
}

percept_status percept_place_remember(percept_job *job, const percept_place_model *model, const percept_frame *frame,
                                      percept_keyframe *keyframe)
{
    *keyframe = (percept_keyframe){0};
    TRY(place_check_frame(job, frame));
    TRY(make_thumbnail(job, &frame->image, &keyframe->thumbnail));
    TRY(job_end_stage(job, "pictures"));
    if (!frame->depth.metres)
        return PERCEPT_OK;
    TRY(landmarks_make(job, model->network.kernels, frame, &keyframe->landmarks));
    return job_end_stage(job, "landmarks");
}
