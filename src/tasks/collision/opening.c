/* The opening, completed behind whatever hides its edge.
 *
 * Rays leave a point inside it. One that passes straight from opening to frame has seen the edge. Across a stretch of
 * rays that have not, the edge is taken to be the chord, which is safe for any convex opening. Where the visible edges
 * head inwards as they vanish, they are followed to the corner that they must make. Where they make an outward corner,
 * that corner could as well be a notch, and `least` allows for it. */
#include "tasks/collision/passage.h"

#include "core/common.h"

#include <math.h>

/* Lengths are network pixels. */
static const double STEP = 0.4, MAX_REACH = 4096;
static const double MIN_OPEN_RUN = 2.5; /* a thinner sliver between two parts is the segmenter's doubt */
static const double MAX_EDGE_COVER = 0.9;
static const double JUNCTION = 2.5; /* segmenters round the corner where an edge vanishes */
static const double TANGENT_LENGTH = 14, MIN_TANGENT_LENGTH = 5, MIN_CORNER_CHORD = 10;
static const double MIN_INWARD_ANGLE = 0.25, MIN_CORNER_ANGLE = 1.1, MAX_APEX_ANGLE = 1.3;
static const double MIN_FRAME_SHARE = 0.25;

typedef struct {
    double open[RAYS], closed[RAYS]; /* the last opening seen along a ray, and the first frame after it */
} ray_bounds;

static flat_point heading(int ray)
{
    return (flat_point){cos(2 * M_PI * ray / RAYS), sin(2 * M_PI * ray / RAYS)};
}

static int wrap(int ray)
{
    return (ray + 2 * RAYS) % RAYS;
}

flat_point passage_edge(const passage *found, const double reach[RAYS], int ray)
{
    flat_point way = heading(ray);
    return (flat_point){found->centre.x + reach[wrap(ray)] * way.x, found->centre.y + reach[wrap(ray)] * way.y};
}

static flat_point from_to(flat_point from, flat_point to)
{
    return (flat_point){to.x - from.x, to.y - from.y};
}

static double cross(flat_point a, flat_point b)
{
    return a.x * b.y - a.y * b.x;
}

/* The picture's border counts as an edge: nothing is known to be open beyond it. */
static void march(passage *found, ray_bounds *bounds)
{
    for (int ray = 0; ray < RAYS; ray++) {
        flat_point way = heading(ray);
        double reach = 0, run = 0, open = 0;
        int part = PART_COVER;
        for (int step = 0; step * STEP < MAX_REACH; step++) {
            reach = step * STEP;
            part =
                view_part(&found->view, (flat_point){found->centre.x + reach * way.x, found->centre.y + reach * way.y});
            if (part < 0 || part == PART_FRAME)
                break;
            run = part == PART_OPENING ? run + STEP : 0;
            open = run >= MIN_OPEN_RUN ? reach + STEP / 2 : open;
        }
        bounds->open[ray] = found->likely[ray] = found->least[ray] = open;
        bounds->closed[ray] = reach;
        found->seen[ray] = open > 0 && reach - open <= MAX_EDGE_COVER;
        found->frame_share += (found->seen[ray] && part == PART_FRAME) / (double)RAYS;
    }
}

static void trim_junctions(passage *found)
{
    bool trusted[RAYS];
    for (int ray = 0; ray < RAYS; ray++) {
        int span = (int)MIN(JUNCTION / MAX(found->likely[ray], 1) * RAYS / (2 * M_PI) + 0.5, RAYS / 16.0);
        trusted[ray] = true;
        for (int other = ray - span; other <= ray + span; other++)
            trusted[ray] &= found->seen[wrap(other)];
    }
    for (int ray = 0; ray < RAYS; ray++)
        found->seen[ray] = trusted[ray];
}

/* The angle from the chord to the edge that vanishes at `end`, positive if it heads outwards. `way` leads along the
 * visible edge, away from the hidden stretch. 0 where too little of it shows. */
static double vanishing_angle(const passage *found, int end, int way, flat_point chord)
{
    flat_point tip = passage_edge(found, found->likely, end), along = {0};
    for (int step = 1;
         step < RAYS / 4 && found->seen[wrap(end + step * way)] && hypot(along.x, along.y) < TANGENT_LENGTH; step++)
        along = from_to(passage_edge(found, found->likely, end + step * way), tip);
    if (hypot(along.x, along.y) < MIN_TANGENT_LENGTH)
        return 0;
    return atan2(way * cross(chord, along), chord.x * along.x + chord.y * along.y);
}

/* How far a ray goes before it meets a line; without limit if it never does. */
static double reach_to(const passage *found, int ray, flat_point from, flat_point to)
{
    flat_point line = from_to(from, to);
    double reach = cross(from_to(found->centre, from), line) / cross(heading(ray), line);
    return reach > 0 ? reach : INFINITY;
}

/* Draws the edge from one visible end to the other by way of an apex inside the chord, at these angles to it. */
static void bridge(passage *found, const ray_bounds *bounds, int first, int last, double near, double far,
                   double *reach)
{
    flat_point a = passage_edge(found, reach, first), b = passage_edge(found, reach, last), chord = from_to(a, b);
    near = MIN(near, MAX_APEX_ANGLE);
    far = MIN(far, MAX_APEX_ANGLE);
    double share = near + far > 0 ? sin(far) / sin(near + far) : 0.5;
    flat_point apex = {a.x + share * (chord.x * cos(near) - chord.y * sin(near)),
                       a.y + share * (chord.y * cos(near) + chord.x * sin(near))};
    for (int ray = first + 1; ray < last; ray++) {
        bool before_apex = cross(heading(ray), from_to(found->centre, apex)) > 0;
        double bridged = before_apex ? reach_to(found, ray, a, apex) : reach_to(found, ray, apex, b);
        /* An apex may lie past the centre, where only what was seen to be open is left. */
        bridged = bridged <= reach_to(found, ray, a, b) + STEP ? bridged : 0;
        reach[wrap(ray)] = CLAMP(bridged, bounds->open[wrap(ray)], bounds->closed[wrap(ray)]);
    }
}

static void complete(passage *found, const ray_bounds *bounds, int first, int last)
{
    flat_point chord = from_to(passage_edge(found, found->likely, first), passage_edge(found, found->likely, last));
    double near = 0, far = 0, notch_near = 0, notch_far = 0;
    if (hypot(chord.x, chord.y) >= MIN_CORNER_CHORD) {
        double a = vanishing_angle(found, first, -1, chord),
               b = vanishing_angle(found, last, 1, (flat_point){-chord.x, -chord.y});
        if (MIN(a, b) < -MIN_INWARD_ANGLE) {
            /* If only one heads inwards, this is a step, whose corner is at worst square to the other end. */
            near = a < MIN_INWARD_ANGLE ? MAX(-a, 0) : M_PI_2 + b;
            far = b < MIN_INWARD_ANGLE ? MAX(-b, 0) : M_PI_2 + a;
            /* The other end may show too little to tell its heading, so it could be square to the inward one. */
            notch_near = a > b ? MAX(near, M_PI_2 + b) : near;
            notch_far = a > b ? far : MAX(far, M_PI_2 + a);
        } else if (a + b > MIN_CORNER_ANGLE) {
            notch_near = MAX(b, 0);
            notch_far = MAX(a, 0);
        }
    }
    bridge(found, bounds, first, last, MAX(near, 0), MAX(far, 0), found->likely);
    bridge(found, bounds, first, last, MAX(notch_near, 0), MAX(notch_far, 0), found->least);
}

bool passage_trace_opening(passage *found)
{
    ray_bounds bounds;
    march(found, &bounds);
    trim_junctions(found);
    int anchors = 0;
    for (int first = 0; first < RAYS; first++) {
        if (!found->seen[first])
            continue;
        int last = first + 1;
        while (!found->seen[wrap(last)])
            last++;
        if (last - first >= RAYS / 2)
            return false;
        if (last > first + 1)
            complete(found, &bounds, first, last);
        anchors++;
    }
    return anchors > 0 && found->frame_share >= MIN_FRAME_SHARE;
}
