/* The units in which meshes are drawn. */
#ifndef GEOMETRY_MESH_UNITS_H
#define GEOMETRY_MESH_UNITS_H

#include <percept/job.h>

typedef enum { MESH_METRES, MESH_MILLIMETRES, MESH_CENTIMETRES, MESH_INCHES, MESH_UNIT_COUNT } mesh_unit;

extern const char *const mesh_unit_names[]; /* ends with NULL */
extern const double mesh_unit_metres[];

/* Refuses a size that no robot handles, and names the units that would give one. Both lengths are in metres. */
percept_status mesh_check_unit(percept_job *job, double diameter, double unit);

#endif
