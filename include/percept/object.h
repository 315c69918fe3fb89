/* Known objects: their meshes and symmetries. */
#ifndef PERCEPT_OBJECT_H
#define PERCEPT_OBJECT_H

#include <percept/frame.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Triangles may face either way, and need not close. */
typedef struct {
    const float (*vertices)[3]; /* in the file's own unit */
    const uint32_t (*triangles)[3];
    uint32_t vertex_count, triangle_count;
    const uint8_t (*colours)[3]; /* red, green and blue of each vertex, or NULL */
} percept_mesh;

#define PERCEPT_MAX_TRIANGLES 2000000

/* PLY, STL or OBJ, known by its content. The mesh belongs to the job. */
percept_status percept_mesh_decode(percept_job *job, const percept_file *file, percept_mesh *mesh);

#define PERCEPT_MAX_SYMMETRIES 120

typedef struct {
    percept_vector direction, through;
} percept_axis;

/* Moves that leave the object looking the same, in metres in the mesh's frame. */
typedef struct {
    percept_pose discrete[PERCEPT_MAX_SYMMETRIES]; /* every one of them but the identity */
    int discrete_count;
    percept_axis continuous[3]; /* more than one makes a ball */
    int continuous_count;
} percept_symmetries;

/* A mesh with its search tables. Read-only once made: any number of jobs may use it at once. */
typedef struct percept_object percept_object;

/* `unit` is the metres in one of the mesh's. A diameter outside 2 mm to 6 m is refused as a wrong unit. With NULL for
 * `symmetries`, they are found from the shape. The object keeps nothing of the job's. */
percept_status percept_object_create(percept_job *job, const percept_mesh *mesh, double unit,
                                     const percept_symmetries *symmetries, percept_object **object);
void percept_object_destroy(percept_object *object);

/* Along the mesh's axes, and between its farthest points. */
percept_vector percept_object_size(const percept_object *object);
double percept_object_diameter(const percept_object *object);
/* Those given or found. They last as long as the object. */
const percept_symmetries *percept_object_symmetries(const percept_object *object);

#ifdef __cplusplus
}
#endif
#endif
