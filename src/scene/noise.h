/* A sensor's noise, measured from the frame itself. */
#ifndef SCENE_NOISE_H
#define SCENE_NOISE_H

#include "scene/view.h"

/* Standard deviations along z, in metres at `range`. */
typedef struct {
    double white;      /* from pixel to pixel */
    double ripple;     /* over tens of pixels, as stereo matching makes it */
    double total;      /* of both */
    double range;      /* the median z */
    double growth;     /* the share of the noise at `range` that grows with z squared; the rest is constant */
    double edge_width; /* pixels over which a step in depth is spread; 1 is sharp */
} sensor_noise;

/* The noise at z over that at the median range. */
static inline double noise_factor(const sensor_noise *noise, double z)
{
    return 1 - noise->growth + noise->growth * z * z * (1 / (noise->range * noise->range));
}

static inline double noise_white(const sensor_noise *noise, double z)
{
    return noise->white * noise_factor(noise, z);
}

static inline double noise_total(const sensor_noise *noise, double z)
{
    return noise->total * noise_factor(noise, z);
}

/* All but the ripple and the edges' width, which need the coarse cloud. */
sensor_noise noise_measure_white(const depth_view *view);

#endif
