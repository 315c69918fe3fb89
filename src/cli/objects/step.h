#ifndef CLI_OBJECTS_STEP_H
#define CLI_OBJECTS_STEP_H

#include <percept/object.h>

/* Tessellates a STEP file with Open CASCADE's occt-draw. The mesh has the file's frame and colours, and is in
 * millimetres whatever unit the file states. An assembly becomes one mesh. */
percept_status step_tessellate(percept_job *job, const percept_file *file, percept_mesh *mesh);

#endif
