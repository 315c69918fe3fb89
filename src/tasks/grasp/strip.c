#include "tasks/grasp/strip.h"

#include "core/vectorised.h"

#include <stdlib.h>

/* One pass over the target serves all the offsets. A point beside a strip becomes NAN, which is never least or most. */
VECTORISED static void find_ends(strip *cut)
{
    const approach_map *map = cut->map;
    const float c = (float)cut->cosine, s = (float)cut->sine, half = (float)cut->gripper->finger_width / 2;
    quad lows[STRIPS_AT_ONCE], highs[STRIPS_AT_ONCE];
    for (int i = 0; i < STRIPS_AT_ONCE; i++) {
        lows[i] = quad_of(INFINITY);
        highs[i] = quad_of(-INFINITY);
    }
    for (int k = 0; k < map->own_count; k += 4) {
        quad x = quad_load(map->own_x + k), y = quad_load(map->own_y + k), along = x * c + y * s,
             across = y * c - x * s;
        for (int i = 0; i < STRIPS_AT_ONCE; i++) {
            quad aside = across - (float)cut->offsets[i];
            quad inside = (quad)((quad_bits)along | ~(aside * aside < half * half));
            lows[i] = quad_min(inside, lows[i]);
            highs[i] = quad_max(inside, highs[i]);
        }
    }
    for (int i = 0; i < STRIPS_AT_ONCE; i++) {
        cut->lows[i] = MIN(MIN(lows[i][0], lows[i][1]), MIN(lows[i][2], lows[i][3]));
        cut->highs[i] = MAX(MAX(highs[i][0], highs[i][1]), MAX(highs[i][2], highs[i][3]));
    }
}

void strip_aim(strip *cut, const approach_map *map, double angle, const double offsets[STRIPS_AT_ONCE])
{
    const percept_gripper *gripper = cut->gripper = map->planner->gripper;
    int inner = (int)CLAMP(gripper->finger_width / map->cell + 2.5, 5, STRIP_MAX_ROWS - 2 * OUTER_ROWS);
    double half = (gripper->finger_width + gripper->clearance) / 2;
    cut->map = map;
    cut->cosine = cos(angle);
    cut->sine = sin(angle);
    cut->rows = inner + 2 * OUTER_ROWS;
    for (int row = 0; row < cut->rows; row++) {
        int inside = CLAMP(row - OUTER_ROWS, 0, inner - 1);
        cut->asides[row] = half * (2.0 * inside / (inner - 1) - 1 + 0.27 * (row - OUTER_ROWS - inside));
    }
    cut->slot = (int)MAX(ceil((gripper->finger_thickness + 2 * gripper->clearance) / map->cell - 0.4), 1);
    cut->reach = (int)(gripper->max_opening / map->cell);
    for (int i = 0; i < STRIPS_AT_ONCE; i++)
        cut->offsets[i] = offsets[i] * MAX(gripper->finger_width, gripper->max_opening / 5);
    find_ends(cut);
}

VECTORISED static void read_map(strip *cut)
{
    const int bins = cut->bins, whole = (bins + VECTOR_FLOATS - 1) & -VECTOR_FLOATS, last = cut->rows - 1 - OUTER_ROWS;
    const float c = (float)cut->cosine, s = (float)cut->sine;
    const double per_metre = 1 / cut->map->cell;
    for (int row = 0; row < cut->rows; row++) {
        const vec3 first = strip_point(cut, cut->start, cut->offset + cut->asides[row], 0);
        const float x = (float)(first.x * per_metre + MAP_CELLS / 2.0),
                    y = (float)(first.y * per_metre + MAP_CELLS / 2.0);
        for (int bin = 0; bin < whole; bin++) {
            int column = (int)(x + c * (float)bin), line = (int)(y + s * (float)bin);
            cut->cells[row][bin] = CLAMP(line, 0, MAP_CELLS - 1) * MAP_CELLS + CLAMP(column, 0, MAP_CELLS - 1);
        }
    }
    for (int bin = 0; bin < bins; bin += 4) {
        map_cell pads[4];
        for (int i = 0; i < 4; i++)
            pads[i].heights = quad_of(-INFINITY);
        for (int row = OUTER_ROWS + 1; row < last; row++) {
            for (int i = 0; i < 4; i++)
                pads[i].heights = quad_max(pads[i].heights, strip_cell(cut, row, bin + i)->heights);
        }
        for (int i = 0; i < 4; i++) {
            quad beside =
                quad_max(strip_cell(cut, OUTER_ROWS, bin + i)->heights, strip_cell(cut, last, bin + i)->heights);
            map_cell finger = {.heights = quad_max(pads[i].heights, beside)};
            cut->all[bin + i] = cut->slots[bin + i] = finger.top;
            cut->shadow[bin + i] = finger.shadow;
            cut->own[bin + i] = pads[i].own;
            cut->foreign[bin + i] = pads[i].foreign;
        }
    }
    for (int covered = 1, more; covered < cut->slot; covered += more) {
        more = MIN(covered, cut->slot - covered);
        const float *ahead = cut->slots + MIN(more, bins);
        for (int bin = 0; bin < bins - more; bin++)
            cut->slots[bin] = MAX(cut->slots[bin], ahead[bin]);
    }
}

bool strip_trace(strip *cut, int index)
{
    double margin = cut->gripper->finger_thickness + 2 * cut->gripper->clearance + MAX_SHADOW_GAP + WANTED_GAP;
    float low = cut->lows[index], high = cut->highs[index];
    if (!(low < high))
        return false;
    cut->offset = cut->offsets[index];
    cut->start = low - margin;
    cut->bins = (int)MIN((high - low + 2 * margin) / cut->map->cell + 1, STRIP_MAX_BINS);
    read_map(cut);
    return true;
}

double strip_lowest_slot(const strip *cut, int from, int way)
{
    int nearest = way > 0 ? from + 1 : from - cut->slot, farthest = nearest + way * (cut->reach - 1);
    int first = MAX(way > 0 ? nearest : farthest, 0), last = MIN(way > 0 ? farthest : nearest, cut->bins - cut->slot);
    quad lowest = quad_of(INFINITY);
    for (; first + 3 <= last; first += 4)
        lowest = quad_min(lowest, quad_load(cut->slots + first));
    for (; first <= last; first++)
        lowest = quad_min(lowest, quad_of(cut->slots[first]));
    return MIN(MIN(lowest[0], lowest[1]), MIN(lowest[2], lowest[3]));
}

bool strip_flank(const strip *cut, int from, int way, double tips, flank *side)
{
    const double cell = cut->map->cell, clearance = cut->gripper->clearance;
    const float level = (float)tips, clear = (float)(tips - clearance);
    const int end = way > 0 ? cut->bins : -1;
    int edge = from, blocked = from, bin = from + way, foreign = 0;
    for (; bin != end; bin += way) {
        if (cut->all[bin] <= clear)
            continue;
        if (abs(bin - blocked) > cut->slot)
            break;
        edge = cut->own[bin] > level ? bin : edge;
        blocked = bin;
    }
    int free = abs(bin - blocked) - 1;
    *side = (flank){edge, .near = abs(blocked - edge) * cell + clearance};
    if (free < cut->slot || !(side->near < MAX_FRINGE + clearance + cell))
        return false;
    side->far = side->near + MAX(free * cell - cut->gripper->finger_thickness - 2 * clearance, 0);
    for (bin = end - way; bin != edge && !(cut->shadow[bin] > level);)
        bin -= way;
    side->hidden = abs(bin - edge) * cell;
    for (bin = edge + way; bin != blocked + way; bin += way)
        foreign += cut->foreign[bin] > level;
    return foreign < 2;
}
