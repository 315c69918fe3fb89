/* percept-mesh FORMAT: reads the mesh file that is its standard input, and writes it as geometry/mesh_file.h says. */
#include "core/common.h"
#include "geometry/mesh/mesh_file.h"
#include "mesh/ply.h"

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static bool cap(int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(most, limit.rlim_max);
    return setrlimit(resource, &limit) == 0;
}

/* With no descriptors to spare, an OBJ's mtllib line cannot open any file. */
static bool confine(void)
{
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__ /* which reserve terabytes of addresses */
    if (!cap(RLIMIT_AS, MESH_HELPER_MIB * MEBIBYTE))
        return false;
#endif
    return cap(RLIMIT_CPU, MESH_HELPER_SECONDS) && cap(RLIMIT_CORE, 0) && cap(RLIMIT_NOFILE, 0);
}

static int refuse(const char *why)
{
    fputs(why, stdout);
    return MESH_HELPER_REFUSED;
}

/* These formats place every part in the file's own frame, so the parts are simply joined. */
static int write_mesh(const struct aiScene *scene)
{
    uint32_t counts[2] = {0};
    for (unsigned m = 0; m < scene->mNumMeshes; m++) {
        counts[0] += scene->mMeshes[m]->mNumVertices;
        for (unsigned f = 0; f < scene->mMeshes[m]->mNumFaces; f++)
            counts[1] += scene->mMeshes[m]->mFaces[f].mNumIndices == 3;
    }
    if (counts[1] == 0)
        return refuse("it has no faces; a cloud of points must be meshed first");
    if (counts[1] > PERCEPT_MAX_TRIANGLES)
        return refuse("it has over " AS_TEXT(PERCEPT_MAX_TRIANGLES) " triangles; simplify it");
    fwrite(counts, sizeof counts, 1, stdout);
    for (unsigned m = 0; m < scene->mNumMeshes; m++)
        fwrite(scene->mMeshes[m]->mVertices, 3 * sizeof(float), scene->mMeshes[m]->mNumVertices, stdout);
    for (unsigned m = 0, first = 0; m < scene->mNumMeshes; first += scene->mMeshes[m++]->mNumVertices) {
        for (unsigned f = 0; f < scene->mMeshes[m]->mNumFaces; f++) {
            const struct aiFace *face = &scene->mMeshes[m]->mFaces[f];
            if (face->mNumIndices == 3)
                fwrite((uint32_t[]){first + face->mIndices[0], first + face->mIndices[1], first + face->mIndices[2]},
                       sizeof(uint32_t), 3, stdout);
        }
    }
    return EXIT_SUCCESS;
}

static int convert(const char *bytes, size_t size, const char *format)
{
    if (strcmp(format, "ply") == 0 && ply_is_cut_short(bytes, size))
        return refuse("it is cut short of what its header lists");
    const struct aiScene *scene = aiImportFileFromMemory(bytes, (unsigned)size, aiProcess_Triangulate, format);
    return scene ? write_mesh(scene) : refuse(aiGetErrorString());
}

int main(int argc, char **argv)
{
    off_t size = lseek(STDIN_FILENO, 0, SEEK_END);
    const char *bytes =
        size > 0 && size <= INT32_MAX ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0) : MAP_FAILED;
    if (argc != 2 || bytes == MAP_FAILED || !confine()) {
        fputs("usage: percept-mesh ply|stl|obj <FILE\n", stderr);
        return EXIT_FAILURE;
    }
    int status = convert(bytes, size, argv[1]);
    /* Skips the exit handlers, which might want descriptors. */
    _exit(fflush(stdout) == 0 && !ferror(stdout) ? status : EXIT_FAILURE);
}
