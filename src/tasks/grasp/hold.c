/* How well two pads hold what lies between them: by parallel and upright sides, and a deep grip. */
#include "tasks/grasp/strip.h"

#include <stdlib.h>

/* The outline that a pad meets, fitted by a line. */
typedef struct {
    double slope, roughness; /* outwards; and the deviation from the line */
    double middle, cover;    /* where along the pad, and the share of it */
    double depth, taper;     /* of the grip; and how fast the side draws in above the fingertips */
} contact;

/* Where the surface first rises past a level, in bins inwards from an edge. It may start outside that edge. */
static double crossing(const strip *cut, int edge, int way, int reach, double level)
{
    int in = 0;
    while (in < reach && cut->own[edge - way * in] < level)
        in++;
    double inner = cut->own[edge - way * in], outer = cut->all[edge - way * (in - 1)];
    return in - (inner > level && outer < level ? (inner - level) / (inner - outer) : 0);
}

typedef struct {
    double n, y, x, yy, xy, xx;
} line_sums;

static void line_add(line_sums *sums, double y, double x)
{
    *sums = (line_sums){sums->n + 1, sums->y + y, sums->x + x, sums->yy + y * y, sums->xy + x * y, sums->xx + x * x};
}

static contact trace_outline(const strip *cut, int edge, int reach, int way, double tips)
{
    const double cell = cut->map->cell;
    line_sums all = {0}, pad = {0};
    for (int row = 0; row < cut->rows; row++) {
        bool is_on_pad = strip_is_on_pad(cut, row);
        int in = is_on_pad ? 0 : -MIN(reach / 2, way > 0 ? cut->bins - 1 - edge : edge);
        while (in <= reach && !(strip_cell(cut, row, edge - way * in)->own > tips))
            in++;
        if (in <= reach)
            line_add(&all, cut->asides[row], -in * cell);
        if (in <= reach && is_on_pad)
            line_add(&pad, cut->asides[row], -in * cell);
    }
    double slope = all.n > 2 ? (all.xy - all.x * all.y / all.n) / (all.yy - all.y * all.y / all.n) : 0;
    double squares = pad.xx - 2 * slope * pad.xy + slope * slope * pad.yy - pow(pad.x - slope * pad.y, 2) / pad.n;
    return (contact){slope, sqrt(MAX(squares / pad.n - cell * cell / 6, 0)), pad.y / pad.n,
                     .cover = pad.n / (cut->rows - 2 - 2 * OUTER_ROWS)};
}

static contact measure_contact(const strip *cut, int edge, int other_edge, int way, double tips)
{
    const double cell = cut->map->cell;
    int reach = MIN(abs(edge - other_edge), (int)(0.7 * cut->gripper->finger_width / cell));
    contact found = trace_outline(cut, edge, reach, way, tips);
    double top = tips;
    for (int in = 0; in <= MIN(reach, (int)(FULL_GRIP_DEPTH / cell)); in++)
        top = MAX(top, cut->own[edge - way * in]);
    double rise = MIN(TAPER_RISE, 0.7 * (top - tips));
    /* A sensor that rounds edges makes every upright side slope, and a low one most. */
    double blur = cut->map->blur;
    double foot = MIN(tips, cut->all[CLAMP(edge + way * (int)(blur / cell + 1), 0, cut->bins - 1)]);
    double run = (crossing(cut, edge, way, reach, tips + rise) - crossing(cut, edge, way, reach, tips)) * cell;
    /* Under the fingertips too, where the target goes on outwards. */
    double under = cut->own[edge] - cut->own[CLAMP(edge + 3 * way, 0, cut->bins - 1)];
    double taper = MAX(run / rise, 3 * cell / MAX(under, cell));
    found.depth = top - tips;
    found.taper = MAX(taper - BLUR_SHARE * blur / MAX(top - foot, FULL_GRIP_DEPTH / 2), 0);
    return found;
}

double hold_quality(const strip *cut, const flank sides[2], double tips)
{
    contact pads[] = {measure_contact(cut, sides[0].edge, sides[1].edge, -1, tips),
                      measure_contact(cut, sides[1].edge, sides[0].edge, 1, tips)};
    double depth = MIN(pads[0].depth, pads[1].depth) - cut->map->noise,
           taper = 0.3 * (pads[0].taper + pads[1].taper) + 0.4 * MAX(pads[0].taper, pads[1].taper);
    if (depth < MIN_GRIP_DEPTH || !(taper < MAX_TAPER) ||
        MAX(fabs(pads[0].slope), fabs(pads[1].slope)) > MAX_SIDE_SLOPE)
        return 0;
    double off_pad = MAX(fabs(pads[0].middle), fabs(pads[1].middle)) / cut->gripper->finger_width;
    double wedge = (pads[0].slope + pads[1].slope) / (2 * WEDGE_SCALE),
           skew = (pads[0].slope - pads[1].slope) / (2 * SKEW_SCALE),
           corner = MAX(pads[0].roughness, pads[1].roughness) / CORNER_SCALE;
    return exp(-wedge * wedge - skew * skew - corner * corner) * ramp(off_pad, 0.05, 0.27, 1, 0.05) *
           ramp(MIN(pads[0].cover, pads[1].cover), 0.3, 0.95, 0.5, 1) * ramp(taper, SAFE_TAPER, MAX_TAPER, 1, 0.05) *
           ramp(depth, MIN_GRIP_DEPTH, FULL_GRIP_DEPTH, 0.4, 0.92) *
           ramp(depth, FULL_GRIP_DEPTH, 2 * FULL_GRIP_DEPTH, 1, 1 / 0.92);
}
