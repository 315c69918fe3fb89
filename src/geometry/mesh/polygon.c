#include "geometry/mesh/polygon.h"

#include "core/common.h"

static const double ROUNDING = 2e-7; /* of a float32 coordinate */

/* Twice the area, positive if the corners run anticlockwise. */
static double signed_area(const polygon_corner *a, const polygon_corner *b, const polygon_corner *c)
{
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static double distance(const polygon_corner *a, const polygon_corner *b)
{
    return sqrt((a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y));
}

static double area_at(const polygon *face, int index)
{
    const polygon_corner *corner = &face->corners[index];
    return signed_area(&face->corners[corner->previous], corner, &face->corners[corner->next]);
}

/* Newell's normal, or the largest triangle's where the areas of a crossed outline cancel. */
static vec3 normal_of(const polygon_corner *corners, int count)
{
    vec3 sum = {0}, largest = {0};
    for (int i = 1; i + 1 < count; i++) {
        vec3 normal = vec3_cross(vec3_subtract(corners[i].point, corners[0].point),
                                 vec3_subtract(corners[i + 1].point, corners[0].point));
        sum = vec3_step(sum, 1, normal);
        largest = vec3_dot(normal, normal) > vec3_dot(largest, largest) ? normal : largest;
    }
    return vec3_length(sum) > 0 ? vec3_unit(sum) : vec3_length(largest) > 0 ? vec3_unit(largest) : (vec3){0, 0, 1};
}

polygon polygon_begin(polygon_corner *corners, int count)
{
    polygon face = {corners, count, .current = 1, .is_convex = true};
    vec3 normal = normal_of(corners, count);
    vec3 x = vec3_unit(vec3_cross(normal, fabs(normal.x) < 0.7 ? (vec3){1, 0, 0} : (vec3){0, 1, 0}));
    vec3 y = vec3_cross(normal, x);
    for (int i = 0; i < count; i++) {
        vec3 point = corners[i].point;
        corners[i] =
            (polygon_corner){point, vec3_dot(point, x), vec3_dot(point, y), (i + count - 1) % count, (i + 1) % count};
        face.tolerance = MAX(face.tolerance, ROUNDING * vec3_length(point));
    }
    for (int i = 0; i < count; i++)
        face.is_convex &= area_at(&face, i) > 0;
    return face;
}

/* A corner that repeats its neighbour, or where the outline doubles back, can go without changing the face. */
static bool is_spike(const polygon *face, int index)
{
    const polygon_corner *b = &face->corners[index], *a = &face->corners[b->previous], *c = &face->corners[b->next];
    return (b->x - a->x) * (c->x - b->x) + (b->y - a->y) * (c->y - b->y) <= 0 &&
           fabs(area_at(face, index)) <= face->tolerance * MAX(distance(a, b), distance(b, c));
}

/* Corners on the triangle's edges block it too, except for the copies of its own that a slit makes. */
static bool is_ear(polygon *face, int index)
{
    const polygon_corner *b = &face->corners[index], *a = &face->corners[b->previous], *c = &face->corners[b->next];
    double slack = face->tolerance * distance(a, c);
    if (area_at(face, index) <= slack)
        return false;
    for (const polygon_corner *other = &face->corners[c->next]; other != a; other = &face->corners[other->next]) {
        face->steps++;
        if (signed_area(c, a, other) >= -slack && signed_area(a, b, other) >= 0 && signed_area(b, c, other) >= 0 &&
            MIN(distance(other, a), MIN(distance(other, b), distance(other, c))) > face->tolerance)
            return false;
    }
    return true;
}

/* With no ear, the outline crosses itself or has no area. Its smallest corner then does least harm. */
static int find_ear(polygon *face, int64_t max_steps)
{
    int smallest = face->current;
    for (int i = 0, index = face->current; i < face->count && face->steps++ < max_steps; i++) {
        if (face->is_convex || is_spike(face, index) || is_ear(face, index))
            return index;
        smallest = fabs(area_at(face, index)) < fabs(area_at(face, smallest)) ? index : smallest;
        index = face->corners[index].next;
    }
    face->doubtful_area += fabs(area_at(face, smallest)) / 2;
    return smallest;
}

bool polygon_clip_ear(polygon *face, int64_t max_steps, int ear[3])
{
    if (face->count < 3 || face->steps >= max_steps)
        return false;
    int index = find_ear(face, max_steps), previous = face->corners[index].previous, next = face->corners[index].next;
    ear[0] = previous;
    ear[1] = index;
    ear[2] = next;
    face->corners[previous].next = next;
    face->corners[next].previous = previous;
    face->count--;
    /* Clipping may leave a spike on either side, which must go before it misleads the next ear. */
    face->current = is_spike(face, previous) ? previous : is_spike(face, next) ? next : face->corners[next].next;
    return true;
}
