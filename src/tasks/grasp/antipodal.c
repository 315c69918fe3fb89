/* Antipodal grasps from an approach map. A strip as wide as a finger is laid across the target, at several angles and
 * offsets. At each of several levels, the fingers go into the first gaps on either side. The quality is a product of
 * what makes such a grasp hold: parallel and upright sides, a deep grip, room for error, and a short lever. */
#include "tasks/grasp/approach_map.h"
#include "tasks/grasp/local_cloud.h"

#include <stdlib.h>

enum { MAX_BINS = 200, MAX_ROWS = 28, OUTER_ROWS = 2, MAX_CANDIDATES = 1024 };
/* Of the strips from the centre of mass, in finger widths. A later round is tried only if it could do better. */
static const double OFFSETS[][4] = {{0, 0.5, -0.5, NAN}, {1, -1, 1.7, -1.7}, {2.6, -2.6, 3.8, -3.8}};
static const double LEVELS[] = {0.03, 0.25, 0.5, 0.7}; /* from the lowest that is free, up to the top */

/* Bins run along the closing direction, and rows across it. The outer rows lie beside the finger, and only steady the
 * outline. Heights are -INFINITY where there is nothing. */
typedef struct {
    const approach_map *map;
    const percept_gripper *gripper;
    double cosine, sine, start, offset;
    double asides[MAX_ROWS]; /* of each row */
    int bins, rows;
    float all[MAX_BINS], own[MAX_BINS], foreign[MAX_BINS], shadow[MAX_BINS];
    float own_rows[MAX_ROWS][MAX_BINS];
} strip;

/* One side of a grasp. Distances are outwards from the object's side. */
typedef struct {
    int edge;         /* the outermost bin that is held */
    double near, far; /* between which the finger's inner face may go */
    double hidden;    /* how far the target hides the fingertips' level */
    double gap;       /* where it does go */
} flank;

typedef struct {
    grasp_planner *planner;
    grasp_candidate *list;
    int count;
    double weight; /* for the approach */
    int rejected[PERCEPT_GRASP_REJECTION_COUNT];
} candidate_list;

static double x_of(const strip *cut, double bin)
{
    return cut->start + bin * cut->map->cell;
}

static vec3 in_map(const strip *cut, double x, double y, double z)
{
    return (vec3){x * cut->cosine - y * cut->sine, x * cut->sine + y * cut->cosine, z};
}

static void trace(strip *cut)
{
    const approach_map *map = cut->map;
    for (int bin = 0; bin < cut->bins; bin++)
        cut->all[bin] = cut->own[bin] = cut->foreign[bin] = cut->shadow[bin] = -INFINITY;
    for (int row = 0; row < cut->rows; row++) {
        vec3 first = vec3_scale(in_map(cut, cut->start, cut->offset + cut->asides[row], 0), 1 / map->cell);
        double x = first.x + MAP_CELLS / 2.0, y = first.y + MAP_CELLS / 2.0;
        bool is_on_pad = row > OUTER_ROWS && row + 1 + OUTER_ROWS < cut->rows;
        bool is_outer = row < OUTER_ROWS || row + OUTER_ROWS >= cut->rows;
        for (int bin = 0; bin < cut->bins; bin++, x += cut->cosine, y += cut->sine) {
            int column = CLAMP((int)x, 0, MAP_CELLS - 1), line = CLAMP((int)y, 0, MAP_CELLS - 1),
                kind = map->kinds[line][column];
            float top = map->tops[line][column], own = kind == CELL_OWN ? top : -INFINITY;
            cut->own_rows[row][bin] = own;
            if (is_outer)
                continue;
            cut->own[bin] = MAX(cut->own[bin], is_on_pad ? own : -INFINITY);
            cut->all[bin] = MAX(cut->all[bin], top);
            cut->foreign[bin] = MAX(cut->foreign[bin], kind == CELL_FOREIGN && is_on_pad ? top : -INFINITY);
            cut->shadow[bin] = MAX(cut->shadow[bin], map->shadows[line][column]);
        }
    }
}

static int slot_bins(const strip *cut)
{
    return (int)ceil((cut->gripper->finger_thickness + 2 * cut->gripper->clearance) / cut->map->cell - 0.4);
}

/* The lowest that a finger can get on one side. */
static double lowest_slot(const strip *cut, int from, int way)
{
    int slot = slot_bins(cut), reach = (int)(cut->gripper->max_opening / cut->map->cell);
    double lowest = INFINITY;
    for (int near = from + way, far = from + way * slot; reach-- > 0 && far >= 0 && far < cut->bins;
         near += way, far += way) {
        float top = -INFINITY;
        for (int bin = near; bin != far + way && top < lowest; bin += way)
            top = MAX(top, cut->all[bin]);
        lowest = MIN(lowest, top);
    }
    return lowest;
}

static bool find_flank(const strip *cut, int from, int way, double tips, flank *side, percept_grasp_rejection *why)
{
    const double cell = cut->map->cell, clearance = cut->gripper->clearance;
    int slot = slot_bins(cut), free = 0, blocked = from;
    *side = (flank){.edge = from};
    for (int bin = from + way; bin >= 0 && bin < cut->bins; bin += way) {
        if (cut->all[bin] <= tips - clearance) {
            free++;
            continue;
        }
        if (free >= slot)
            break;
        side->edge = cut->own[bin] > tips ? bin : side->edge;
        blocked = bin;
        free = 0;
    }
    side->near = abs(blocked - side->edge) * cell + clearance;
    side->far = side->near + MAX(free * cell - cut->gripper->finger_thickness - 2 * clearance, 0);
    for (int bin = side->edge + way, steps = 1; bin >= 0 && bin < cut->bins; bin += way, steps++)
        side->hidden = cut->shadow[bin] > tips ? steps * cell : side->hidden;
    int foreign = 0;
    for (int bin = side->edge + way; bin != blocked + way; bin += way)
        foreign += cut->foreign[bin] > tips + clearance;
    return (free >= slot && foreign < 2 && side->near < MAX_FRINGE + clearance + cell) ||
           reject(why, PERCEPT_GRASP_OBSTRUCTED);
}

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
        bool is_on_pad = row > OUTER_ROWS && row + 1 + OUTER_ROWS < cut->rows;
        int in = is_on_pad ? 0 : -MIN(reach / 2, way > 0 ? cut->bins - 1 - edge : edge);
        while (in <= reach && !(cut->own_rows[row][edge - way * in] > tips))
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
    const percept_scene *scene = cut->map->planner->scene;
    double blur =
        cut->map->target->surface ? 0 : (scene->noise.edge_width - 1) * cut->map->axes.origin.z / scene->view.camera.fx;
    double foot = MIN(tips, cut->all[CLAMP(edge + way * (int)(blur / cell + 1), 0, cut->bins - 1)]);
    double run = (crossing(cut, edge, way, reach, tips + rise) - crossing(cut, edge, way, reach, tips)) * cell;
    /* Under the fingertips too, where the target goes on outwards. */
    double under = cut->own[edge] - cut->own[CLAMP(edge + 3 * way, 0, cut->bins - 1)];
    double taper = MAX(run / rise, 3 * cell / MAX(under, cell));
    found.depth = top - tips;
    found.taper = MAX(taper - BLUR_SHARE * blur / MAX(top - foot, FULL_GRIP_DEPTH / 2), 0);
    return found;
}

static double bell(double value, double scale)
{
    return exp(-value * value / (scale * scale));
}

/* A light thing can be lifted by its end. */
static double lever_factor(double lever)
{
    return 0.25 + 0.75 / (1 + lever * lever);
}

static double hold_quality(const strip *cut, const flank sides[2], double tips)
{
    contact pads[] = {measure_contact(cut, sides[0].edge, sides[1].edge, -1, tips),
                      measure_contact(cut, sides[1].edge, sides[0].edge, 1, tips)};
    double noise =
        cut->map->target->surface ? 0 : obstacle_noise(&cut->map->planner->obstacles, cut->map->axes.origin.z);
    double depth = MIN(pads[0].depth, pads[1].depth) - noise,
           taper = 0.3 * (pads[0].taper + pads[1].taper) + 0.4 * MAX(pads[0].taper, pads[1].taper);
    if (depth < MIN_GRIP_DEPTH || !(taper < MAX_TAPER) ||
        MAX(fabs(pads[0].slope), fabs(pads[1].slope)) > MAX_SIDE_SLOPE)
        return 0;
    double off_pad = MAX(fabs(pads[0].middle), fabs(pads[1].middle)) / cut->gripper->finger_width;
    return bell((pads[0].slope + pads[1].slope) / 2, WEDGE_SCALE) *
           bell((pads[0].slope - pads[1].slope) / 2, SKEW_SCALE) *
           bell(MAX(pads[0].roughness, pads[1].roughness), CORNER_SCALE) * ramp(off_pad, 0.05, 0.27, 1, 0.05) *
           ramp(MIN(pads[0].cover, pads[1].cover), 0.3, 0.95, 0.5, 1) * ramp(taper, SAFE_TAPER, MAX_TAPER, 1, 0.05) *
           ramp(depth, MIN_GRIP_DEPTH, FULL_GRIP_DEPTH, 0.4, 0.92) *
           ramp(depth, FULL_GRIP_DEPTH, 2 * FULL_GRIP_DEPTH, 1, 1 / 0.92);
}

/* Places each finger in the middle of its gap, or as far out as is wanted. Gives the quality of that, or 0. */
static double open_fingers(const strip *cut, flank sides[2], double width)
{
    double wanted = WANTED_GAP, room = INFINITY, hidden = 0, spare = cut->gripper->max_opening - width;
    for (int i = 0; i < 2; i++)
        wanted = MAX(wanted, MAX(sides[i].near + WANTED_GAP / 2, MIN(sides[i].hidden, MAX_SHADOW_GAP)));
    for (int i = 0; i < 2; i++)
        sides[i].gap = MIN(wanted, (sides[i].near + sides[i].far) / 2);
    double least = sides[0].near + sides[1].near, most = sides[0].gap + sides[1].gap;
    if (least > spare)
        return 0;
    for (int i = 0; i < 2; i++) {
        if (most > spare)
            sides[i].gap = sides[i].near + (sides[i].gap - sides[i].near) * (spare - least) / (most - least);
        room = MIN(room, sides[i].gap - sides[i].near);
        hidden = MAX(hidden, sides[i].hidden - sides[i].gap);
    }
    return ramp(width / cut->gripper->max_opening, 0.5, 1, 1, 0.7) * ramp(room, 0, WANTED_GAP / 2, 0.55, 1) *
           ramp(hidden, 0, MAX_SHADOW_GAP, 1, 0.5) *
           ramp(fabs(sides[0].gap - sides[1].gap), 0, 2 * WANTED_GAP, 1, 0.75);
}

/* The lowest level of the fingertips at which the body stays over the coarse map. It errs on the low side. */
static double body_limit(const strip *cut, double middle)
{
    const approach_map *map = cut->map;
    const gripper_shape *shape = &map->planner->shape;
    double limit = -INFINITY, size = COARSE_FACTOR * map->cell;
    for (const solid *part = shape->solids + shape->tip_count; part < shape->solids + shape->count; part++) {
        double lift = -part->pose.origin.z - part->half.z;
        /* One that is turned or off centre is left to the sweep, which may also roll the gripper. */
        if (part->kind != PERCEPT_CUBOID || part->pose.x.x < 0.999 || part->pose.z.z < 0.999 ||
            hypot(part->pose.origin.x, part->pose.origin.y) > size || lift > 2 * cut->gripper->finger_length)
            continue;
        int columns = (int)(part->half.x / size + 0.5), rows = (int)(part->half.y / size + 0.5);
        double half_x = MAX(part->half.x - size / 2, 0), half_y = MAX(part->half.y - size / 2, 0);
        for (int row = -rows; row <= rows; row++) {
            for (int column = -columns; column <= columns; column++) {
                vec3 at = in_map(cut, middle + half_x * column / MAX(columns, 1),
                                 cut->offset + half_y * row / MAX(rows, 1), 0);
                int x = (int)(at.x / size + COARSE_CELLS / 2.0), y = (int)(at.y / size + COARSE_CELLS / 2.0);
                limit = MAX(limit, map->coarse[CLAMP(y, 0, COARSE_CELLS - 1)][CLAMP(x, 0, COARSE_CELLS - 1)] - lift);
            }
        }
    }
    return limit + 2 * cut->gripper->clearance;
}

/* A hole that is longer than a projector's shadow could hide a dark thing. */
static double unmeasured_share(const strip *cut, const grasp_candidate *candidate, double depth)
{
    int most = 0;
    for (int way = -1; way <= 1; way += 2) {
        int holes = 0;
        for (int i = 0; i < 6; i++) {
            vec3 point = {way * (candidate->opening / 2 + (i % 3 - 0.5) * cut->gripper->finger_thickness), 0,
                          i < 3 ? 0 : -depth};
            holes += isnan(view_residual(&cut->map->planner->scene->view, rigid_apply(&candidate->pose, point)));
        }
        most = MAX(most, holes);
    }
    return most / 6.0;
}

/* Whether a deep, narrow gap crosses most of the pad between the fingers. */
static bool is_grooved(const depth_view *view, const grasp_candidate *candidate, double finger_width, double depth)
{
    double pixel = candidate->on_object.z / view->camera.fx, apart = MAX(GROOVE_WIDTH, 3 * pixel);
    int reach = (int)((candidate->width / 2 - 2 * apart) / pixel), grooved = 0;
    for (int row = -1; row <= 1 && grooved >= row; row++) {
        vec3 middle = vec3_step(candidate->on_object, row * finger_width / 3, candidate->pose.y);
        for (int step = -reach, before = grooved; step <= reach && grooved == before; step++) {
            double behind[3];
            for (int i = 0; i < 3; i++)
                behind[i] = view_residual(view, vec3_step(middle, step * pixel + (i - 1) * apart, candidate->pose.x));
            grooved += behind[1] - behind[0] > depth && behind[1] - behind[2] > depth;
        }
    }
    return grooved >= 2;
}

/* A finger in the target's shadow relies on the far side being where the target's top ends. */
static double sight_factor(const approach_map *map, const grasp_candidate *candidate, const flank sides[2])
{
    double along = fabs(vec3_dot(candidate->pose.x, vec3_unit(candidate->on_object)));
    /* From the side, the near face of a tall solid looks like a sheet. */
    if (vec3_dot(candidate->pose.z, vec3_unit(candidate->on_object)) < VEILED_VIEW && candidate->width < SHEET_WIDTH &&
        map->target->height > SHEET_WIDTH + candidate->width)
        return 0;
    if (sides[0].hidden <= sides[0].gap && sides[1].hidden <= sides[1].gap)
        return along < BLIND_SIGHT;
    return along > DOUBTED_SIGHT && candidate->width < MAX_FRINGE
               ? 0
               : (along < BLIND_SIGHT) * ramp(along, DOUBTED_SIGHT, BLIND_SIGHT, 1, 0.4);
}

static bool place(const strip *cut, const flank sides[2], double tips, double top, grasp_candidate *candidate)
{
    const approach_map *map = cut->map;
    double left = x_of(cut, sides[0].edge - 0.5), right = x_of(cut, sides[1].edge + 0.5);
    vec3 closing = rigid_rotate(&map->axes, in_map(cut, 1, 0, 0)), approach = vec3_scale(map->axes.z, -1);
    closing = vec3_scale(closing, copysign(1, closing.x));
    vec3 centre = in_map(cut, (left - sides[0].gap + right + sides[1].gap) / 2, cut->offset, tips);
    candidate->pose = (rigid){closing, vec3_cross(approach, closing), approach, rigid_apply(&map->axes, centre)};
    candidate->opening = MIN(candidate->width + sides[0].gap + sides[1].gap, cut->gripper->max_opening);
    vec3 normal = rigid_rotate_back(&candidate->pose, map->target->floor.plane.normal);
    double lowest = height_above(&map->target->floor.plane, candidate->pose.origin) -
                    fabs(normal.y) * cut->gripper->finger_width / 2 -
                    fabs(normal.x) * (candidate->opening / 2 + cut->gripper->finger_thickness);
    candidate->contact = map->floor_noise > 0 ? MAX(map->floor_noise + cut->gripper->clearance - MAX(lowest, 0), 0) : 0;
    double surface = cut->own[(sides[0].edge + sides[1].edge) / 2];
    candidate->on_object =
        rigid_apply(&map->axes, in_map(cut, (left + right) / 2, cut->offset, surface > tips ? surface : top));
    ptrdiff_t pixel = view_pixel(&map->planner->scene->view, candidate->on_object);
    double lever = hypot((left + right) / 2, cut->offset) / LEVER_SCALE,
           holes = unmeasured_share(cut, candidate, top - tips);
    candidate->quality *= (pixel >= 0 && map->planner->instances.numbers[pixel] == map->target->number ? 1 : 0.5) *
                          ramp(holes, 0.3, 0.8, 1, 0.5) * lever_factor(lever);
    if (!map->target->surface) {
        const percept_scene *scene = map->planner->scene;
        candidate->quality *= sight_factor(map, candidate, sides) * ramp(candidate->width / map->cell, 1, 4, 0.4, 1);
        if (candidate->quality > map->planner->options->min_quality &&
            is_grooved(&scene->view, candidate, cut->gripper->finger_width,
                       GROOVE_WIDTH + 3 * noise_total(&scene->noise, candidate->on_object.z)))
            candidate->quality = 0;
    }
    return holes < 0.8;
}

/* Widens the span from `first` to `last` at each level. Gives the widest. */
static void fit_span(const strip *cut, int *first, int *last, candidate_list *found)
{
    const percept_gripper *gripper = cut->gripper;
    const int from[] = {*first, *last};
    double top = -INFINITY;
    for (int bin = from[0]; bin <= from[1]; bin++)
        top = MAX(top, cut->own[bin]);
    double lowest = MAX(MAX(lowest_slot(cut, from[0], -1), lowest_slot(cut, from[1], 1)) + gripper->clearance,
                        top - 0.8 * gripper->finger_length);
    percept_grasp_rejection why = PERCEPT_GRASP_OBSTRUCTED;
    int before = found->count;
    bool knows_body = false;
    for (size_t level = 0; level < COUNT_OF(LEVELS) && top - lowest > MIN_GRIP_DEPTH && found->count < MAX_CANDIDATES;
         level++) {
        double tips = lowest + LEVELS[level] * (top - lowest);
        flank sides[2];
        bool has_gaps =
            find_flank(cut, from[0], -1, tips, &sides[0], &why) & find_flank(cut, from[1], 1, tips, &sides[1], &why);
        *first = MIN(*first, sides[0].edge);
        *last = MAX(*last, sides[1].edge);
        grasp_candidate candidate = {.width = (sides[1].edge - sides[0].edge + 1) * cut->map->cell};
        if (candidate.width + 2 * gripper->clearance > gripper->max_opening ||
            (has_gaps && !(candidate.quality = open_fingers(cut, sides, candidate.width))))
            has_gaps = reject(&why, PERCEPT_GRASP_TOO_WIDE);
        if (!has_gaps || !(cut->own[sides[0].edge] > tips && cut->own[sides[1].edge] > tips))
            continue;
        if (!knows_body) {
            double limit = body_limit(cut, x_of(cut, (sides[0].edge + sides[1].edge) / 2.0));
            knows_body = true;
            if (limit > tips) {
                lowest = limit;
                level = SIZE_MAX; /* start again from there */
                continue;
            }
        }
        candidate.quality *= found->weight * hold_quality(cut, sides, tips);
        why = PERCEPT_GRASP_NO_GRIP;
        if (candidate.quality > found->planner->options->min_quality / 2 &&
            (place(cut, sides, tips, top, &candidate) || reject(&why, PERCEPT_GRASP_NO_DEPTH)))
            found->list[found->count++] = candidate;
    }
    found->rejected[why] += found->count == before;
}

/* From the highest point of each half, which may be a thin wall, and then round the whole. */
static void fit_strip(const strip *cut, candidate_list *found)
{
    int ends[] = {0, cut->bins - 1}, reached[2][2];
    while (ends[0] < ends[1] && cut->own[ends[0]] == -INFINITY)
        ends[0]++;
    while (ends[1] > ends[0] && cut->own[ends[1]] == -INFINITY)
        ends[1]--;
    if (ends[0] == ends[1])
        return;
    int middle = (ends[0] + ends[1]) / 2, peaks[] = {ends[0], ends[1]};
    for (int bin = ends[0]; bin <= ends[1]; bin++)
        peaks[bin > middle] = cut->own[bin] > cut->own[peaks[bin > middle]] ? bin : peaks[bin > middle];
    for (int i = 0, higher = cut->own[peaks[1]] > cut->own[peaks[0]]; i < 2; i++) {
        int peak = reached[i][0] = reached[i][1] = peaks[i != higher];
        if (i && peak >= reached[0][0] && peak <= reached[0][1])
            return;
        fit_span(cut, &reached[i][0], &reached[i][1], found);
    }
    fit_span(cut, &peaks[0], &peaks[1], found);
}

static void fit_angle(const approach_map *map, double angle, const double offsets[4], candidate_list *found)
{
    const percept_gripper *gripper = found->planner->gripper;
    strip cut = {.map = map, .gripper = gripper, .cosine = cos(angle), .sine = sin(angle)};
    int inner = (int)CLAMP(gripper->finger_width / map->cell + 2.5, 5, MAX_ROWS - 2 * OUTER_ROWS);
    double half = (gripper->finger_width + gripper->clearance) / 2;
    cut.rows = inner + 2 * OUTER_ROWS;
    for (int row = 0; row < cut.rows; row++) {
        int inside = CLAMP(row - OUTER_ROWS, 0, inner - 1);
        cut.asides[row] = half * (2.0 * inside / (inner - 1) - 1 + 0.27 * (row - OUTER_ROWS - inside));
    }
    double margin = gripper->finger_thickness + 2 * gripper->clearance + MAX_SHADOW_GAP + WANTED_GAP;
    for (int i = 0; i < 4 && !isnan(offsets[i]); i++) {
        float low = INFINITY, high = -INFINITY, c = (float)cut.cosine, s = (float)cut.sine;
        cut.offset = offsets[i] * MAX(gripper->finger_width, gripper->max_opening / 5);
        for (int k = 0; k < map->own_count; k++) {
            float x = map->own[k][0] * c + map->own[k][1] * s, y = map->own[k][1] * c - map->own[k][0] * s;
            bool is_inside = fabsf(y - (float)cut.offset) < (float)gripper->finger_width / 2;
            low = MIN(low, is_inside ? x : INFINITY);
            high = MAX(high, is_inside ? x : -INFINITY);
        }
        if (!(low < high))
            continue;
        cut.start = low - margin;
        cut.bins = (int)MIN((high - low + 2 * margin) / map->cell + 1, MAX_BINS);
        trace(&cut);
        fit_strip(&cut, found);
    }
}

percept_status antipodal_search(grasp_planner *planner, grasp_target *target, const approach_map *map, int quota)
{
    candidate_list found = {planner, job_alloc(planner->job, MAX_CANDIDATES, sizeof *found.list),
                            .weight = MAX(1 - TILT_COST * tilt_of(planner, vec3_scale(map->axes.z, -1)), 0.5)};
    if (!found.list)
        return job_failure(planner->job);
    int before = target->kept;
    for (size_t round = 0; round < COUNT_OF(OFFSETS); round++) {
        double lever = OFFSETS[round][0] * planner->gripper->finger_width / LEVER_SCALE;
        if (target->kept >= quota && target->best > GOOD_QUALITY * found.weight * lever_factor(lever))
            break;
        found.count = 0;
        for (int i = 0; i < CLOSING_ANGLES; i++)
            fit_angle(map, i * M_PI / CLOSING_ANGLES, OFFSETS[round], &found);
        planner_offer_best(planner, target, found.list, found.count, MAX(quota - target->kept, 1));
    }
    for (int why = 0; target->kept == before && why < PERCEPT_GRASP_REJECTION_COUNT; why++)
        planner->found->rejected[why] += found.rejected[why] > 0;
    job_release(planner->job, found.list);
    return job_check(planner->job);
}
