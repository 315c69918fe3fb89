#ifndef GEOMETRY_VECTOR_H
#define GEOMETRY_VECTOR_H

#include <math.h>
#include <percept/camera.h>

typedef percept_vector vec3;

static inline vec3 vec3_from(const double parts[3])
{
    return (vec3){parts[0], parts[1], parts[2]};
}

static inline vec3 vec3_scale(vec3 a, double factor)
{
    return (vec3){a.x * factor, a.y * factor, a.z * factor};
}

/* a + factor * b */
static inline vec3 vec3_step(vec3 a, double factor, vec3 b)
{
    return (vec3){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static inline vec3 vec3_subtract(vec3 a, vec3 b)
{
    return vec3_step(a, -1, b);
}

static inline double vec3_dot(vec3 a, vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3 vec3_cross(vec3 a, vec3 b)
{
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec3_length(vec3 a)
{
    return sqrt(vec3_dot(a, a));
}

static inline vec3 vec3_unit(vec3 a)
{
    return vec3_scale(a, 1 / vec3_length(a));
}

#endif
