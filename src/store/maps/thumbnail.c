#include "image/jpeg.h"
#include "image/resample.h"
#include "store/maps/map.h"

enum { MAX_SIDE = 384, MAX_BYTES = 24000, BEST_QUALITY = 88, QUALITY_STEP = 14 };

percept_status map_make_thumbnail(percept_job *job, const percept_image *image, percept_file *jpeg)
{
    percept_image small;
    TRY(image_reduce(job, image, MAX_SIDE, &small));
    for (int quality = BEST_QUALITY;; quality -= QUALITY_STEP) {
        TRY(jpeg_encode(job, &small, quality, JPEG_HALF_COLOUR, jpeg));
        if (jpeg->size <= MAX_BYTES || quality <= QUALITY_STEP)
            return PERCEPT_OK;
        job_release(job, jpeg->bytes);
    }
}
