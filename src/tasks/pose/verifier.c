/* A perceptron with two hidden layers. Its weights keep the sign of each cue, so that better evidence never lowers a
 * score. Half of each layer's units are convex and half concave, which leaves it free to take any such shape. */
#include "core/common.h"
#include "tasks/pose/cues.h"
#include "tasks/pose/verifier_weights.h"

#include <math.h>
#include <string.h>

#define PERCEPT_DOUBT_NONE (-1)

static void apply_layer(const float *inputs, int count, const float (*weights)[VERIFIER_UNITS], float *units)
{
    memcpy(units, weights[count], sizeof *weights);
    for (int i = 0; i < count; i++) {
        for (int unit = 0; unit < VERIFIER_UNITS; unit++)
            units[unit] += inputs[i] * weights[i][unit];
    }
    for (int unit = 0; unit < VERIFIER_UNITS; unit++)
        units[unit] = unit % 2 ? MIN(units[unit], 0) : MAX(units[unit], 0);
}

verifier_outputs verifier_run(const float cues[CUE_COUNT])
{
    float first[VERIFIER_UNITS], second[VERIFIER_UNITS];
    apply_layer(cues, CUE_COUNT, verifier_first, first);
    apply_layer(first, VERIFIER_UNITS, verifier_second, second);
    verifier_outputs outputs = {verifier_last[VERIFIER_UNITS][0], verifier_last[VERIFIER_UNITS][1]};
    for (int unit = 0; unit < VERIFIER_UNITS; unit++) {
        outputs.rank += second[unit] * verifier_last[unit][0];
        outputs.logit += second[unit] * verifier_last[unit][1];
    }
    return outputs;
}

void cues_copy_geometry(const float from[CUE_COUNT], float to[CUE_COUNT])
{
    for (int i = 0; i < CUE_COUNT; i++)
        to[i] = i < CUE_HAS_COLOURS || i > CUE_UNEXPECTED_PRINT ? from[i] : to[i];
}

percept_pose_doubt verifier_doubt(const float cues[CUE_COUNT])
{
#define CUE_KIND(name, kind, sign) PERCEPT_DOUBT_##kind,
    static const int kinds[] = {POSE_CUES(CUE_KIND)};
    percept_pose_doubt worst = PERCEPT_DOUBT_SURFACE;
    double most = -INFINITY;
    for (int kind = 0; kind <= PERCEPT_DOUBT_COLOUR; kind++) {
        float typical[CUE_COUNT];
        for (int i = 0; i < CUE_COUNT; i++) /* a cue of exactly 0 was not measured, or has nothing against it */
            typical[i] = kinds[i] == kind && cues[i] != 0 ? verifier_typical[i] : cues[i];
        double logit = verifier_run(typical).logit;
        worst = logit > most ? (percept_pose_doubt)kind : worst;
        most = MAX(most, logit);
    }
    return worst;
}
