/* Sharpness is how much of an edge's rise over four pixels comes in one: 1 for a perfect edge, and about a third
 * for a blurred one. Fourth powers let the strong edges decide, and not the noise. It is taken in four directions and
 * the worst counts, since a moving arm blurs one way only. */
#include "tasks/collision/model.h"

#include "core/job.h"

#include <math.h>

enum { WIDE = 4 };

static double steepness(const float *grey, int width, int height, int du, int dv)
{
    double narrow = 0, wide = 0;
    ptrdiff_t step = (ptrdiff_t)dv * width + du;
    for (int v = 0; v < height - WIDE; v++) {
        /* Every other pixel, staggered so that no straight edge falls between them all. */
        for (int u = WIDE + v / 2 % 2; u < width - WIDE; u += 2) {
            const float *at = grey + (size_t)v * width + u;
            float one = at[2 * step] - at[step], four = at[WIDE * step] - at[0];
            narrow += one * one * one * one;
            wide += four * four * four * four;
        }
    }
    return wide > 0 ? MIN(pow(WIDE * narrow / wide, 0.25), 1) : 0;
}

percept_status image_quality(percept_job *job, const percept_image *image, double scale, double *brightness,
                             double *sharpness)
{
    static const int directions[][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    resampling how = {{0, 0, image->width, image->height},
                      scale,
                      scale,
                      (int)MAX(image->width * scale, 1),
                      (int)MAX(image->height * scale, 1)};
    float *grey;
    TRY(image_resample(job, image, &how, &grey));
    size_t pixels = (size_t)how.width * how.height;
    double sum = 0;
    for (size_t i = 0; i < pixels; i++)
        sum += grey[i] = (grey[3 * i] + 2 * grey[3 * i + 1] + grey[3 * i + 2]) / (4 * 255);
    *brightness = sum / (double)pixels;
    *sharpness = 1;
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        *sharpness = MIN(*sharpness, steepness(grey, how.width, how.height, directions[i][0], directions[i][1]));
    job_release(job, grey);
    return PERCEPT_OK;
}
