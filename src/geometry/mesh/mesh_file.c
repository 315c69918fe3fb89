/* Assimp is large and trusts its input, so it runs in a process of its own. */
#include "geometry/mesh/mesh_file.h"

#include "core/file.h"
#include "core/job.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STL_HEADER_BYTES = 84, STL_TRIANGLE_BYTES = 50, POLL_MICROSECONDS = 2000 };

static bool starts_with(const percept_file *file, const char *text)
{
    return file->size >= strlen(text) && strncasecmp(file->bytes, text, strlen(text)) == 0;
}

static bool holds(const percept_file *file, const char *text)
{
    return memmem(file->bytes, file->size, text, strlen(text));
}

static bool is_binary_stl(const percept_file *file)
{
    uint32_t triangles;
    if (file->size < STL_HEADER_BYTES)
        return false;
    memcpy(&triangles, (const char *)file->bytes + STL_HEADER_BYTES - sizeof triangles, sizeof triangles);
    return file->size == STL_HEADER_BYTES + (uint64_t)triangles * STL_TRIANGLE_BYTES;
}

/* Gives the format's usual suffix, and moves past a text's byte-order mark and leading space. */
static percept_status identify(percept_job *job, percept_file *file, const char **suffix)
{
    static const char *const others[][2] = {
        {"# .PCD", "PCD"},        {"VERSION", "PCD"},          {"ISO-10303", "STEP"}, {"glTF", "glTF"},
        {"PK\3\4", "ZIP or 3MF"}, {"<?xml", "XML or COLLADA"}, {"Kaydara", "FBX"},    {"\xff\xfe", "UTF-16 text"},
    };
    *suffix = "stl";
    if (is_binary_stl(file))
        return PERCEPT_OK;
    while (file->size > 0 && *(const char *)file->bytes && strchr("\xef\xbb\xbf \t\r\n", *(const char *)file->bytes))
        *file = (percept_file){(const char *)file->bytes + 1, .size = file->size - 1};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (starts_with(file, others[i][0]))
            return JOB_FAIL(job, PERCEPT_BAD_FILE, "%s is not supported; export the surface as a PLY, STL or OBJ mesh",
                            others[i][1]);
    }
    if (starts_with(file, "solid") && holds(file, "endsolid"))
        return PERCEPT_OK;
    *suffix = starts_with(file, "ply") ? "ply" : "obj";
    if (starts_with(file, "ply") || starts_with(file, "v ") ||
        (file->size > 0 && (holds(file, "\nv ") || holds(file, "\nv\t"))))
        return PERCEPT_OK;
    return JOB_FAIL(job, PERCEPT_BAD_FILE,
                    "these %zu bytes are no whole PLY, STL or OBJ file; with curl, use --data-binary @FILE",
                    file->size);
}

static percept_status start_helper(percept_job *job, const char *suffix, int input, int output, pid_t *child)
{
    char path[PATH_MAX];
    file_shipped_path("percept-mesh", PERCEPT_HELPER_DIR, path, sizeof path);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int code = posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    code = code ? code : posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    code = code ? code : posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    code = code ? code : posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    code =
        code ? code : posix_spawn(child, path, &files, NULL, (char *[]){path, (char *)suffix, NULL}, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&files);
    return code ? JOB_FAIL(job, PERCEPT_INTERNAL, "cannot run %s: %s", path, strerror(code)) : PERCEPT_OK;
}

static percept_status run_helper(percept_job *job, const char *suffix, int input, int output, percept_file *packed)
{
    pid_t child;
    int ending = -1;
    TRY(start_helper(job, suffix, input, output, &child));
    for (double give_up = monotonic_ms() + 2000.0 * MESH_HELPER_SECONDS; waitpid(child, &ending, WNOHANG) == 0;) {
        if (job->cancelled || monotonic_ms() > give_up)
            kill(child, SIGKILL);
        usleep(POLL_MICROSECONDS);
    }
    TRY(job_check(job));
    if (!WIFEXITED(ending) || (WEXITSTATUS(ending) != 0 && WEXITSTATUS(ending) != MESH_HELPER_REFUSED))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "this %s file is damaged, or needs over %d s or %d MiB to read", suffix,
                        MESH_HELPER_SECONDS, MESH_HELPER_MIB);
    size_t size = lseek(output, 0, SEEK_END);
    char *bytes = job_zeroed(job, size + 1, 1);
    if (!bytes)
        return job_failure(job);
    if (pread(output, bytes, size, 0) != (ssize_t)size)
        return JOB_FAIL(job, PERCEPT_INTERNAL, "cannot read the mesh back: %m");
    *packed = (percept_file){bytes, .size = size};
    return WEXITSTATUS(ending) ? JOB_FAIL(job, PERCEPT_BAD_FILE, "this %s file cannot be used: %.300s", suffix, bytes)
                               : PERCEPT_OK;
}

percept_status mesh_pack(percept_job *job, const percept_file *file, percept_file *packed)
{
    percept_file content = *file;
    const char *suffix;
    TRY(identify(job, &content, &suffix));
    int input = memfd_create("mesh", MFD_CLOEXEC), output = memfd_create("packed", MFD_CLOEXEC);
    percept_status status =
        input >= 0 && output >= 0 && write(input, content.bytes, content.size) == (ssize_t)content.size
            ? run_helper(job, suffix, input, output, packed)
            : JOB_FAIL(job, PERCEPT_NO_MEMORY, "cannot hand the mesh to its reader: %m");
    close(input);
    close(output);
    return status;
}

percept_status mesh_unpack(percept_job *job, const percept_file *packed, percept_mesh *mesh)
{
    const uint32_t *words = packed->bytes;
    if (packed->size < 2 * sizeof *words || packed->size != (2 + 3 * ((uint64_t)words[0] + words[1])) * sizeof *words)
        return JOB_FAIL(job, PERCEPT_STORAGE, "the stored mesh is damaged; upload it again");
    *mesh =
        (percept_mesh){(const void *)(words + 2), (const void *)(words + 2 + (size_t)3 * words[0]), words[0], words[1]};
    return PERCEPT_OK;
}

percept_status percept_mesh_decode(percept_job *job, const percept_file *file, percept_mesh *mesh)
{
    percept_file packed;
    TRY(mesh_pack(job, file, &packed));
    return mesh_unpack(job, &packed, mesh);
}
