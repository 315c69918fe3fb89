#include "cli/objects/step.h"

#include "cli/cli.h"
#include "cli/objects/paint.h"
#include "core/file.h"
#include "core/scanner.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CPU_SECONDS 300
#define PACKAGES "install the packages occt-draw and libocct-draw-dev"

/* The surface is followed to 1/2000 of the part's size. A face with no triangles would leave a hole. */
static const char SCRIPT[] = "cpulimit " AS_TEXT(
    CPU_SECONDS) "\n"
                 "pload MODELING XDE OCAF\n"
                 "puts STARTED\n"
                 "ReadStep D part.step\n"
                 "XGetOneShape shape D\n"
                 "lassign [bounding shape] x0 y0 z0 x1 y1 z1\n"
                 "incmesh shape [expr {hypot(hypot($x1 - $x0, $y1 - $y0), $z1 - $z0) / 2000}] -a 20\n"
                 "puts [trinfo shape]\n"
                 "WriteObj D part.obj -fileCoordSys Zup\n"
                 "puts FINISHED\n";

/* It runs in the scratch folder, also because it would source a start-up file from the user's. */
static percept_status run_converter(percept_job *job, const char *folder)
{
    posix_spawn_file_actions_t files;
    pid_t child;
    posix_spawn_file_actions_init(&files);
    int code = posix_spawn_file_actions_addchdir_np(&files, folder);
    code = code ? code : posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    code = code ? code : posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "log", O_WRONLY | O_CREAT, 0600);
    code = code ? code : posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    code = code ? code
                : posix_spawnp(&child, "occt-draw", &files, NULL,
                               (char *[]){"occt-draw", "-b", "-f", "script.tcl", NULL}, environ);
    posix_spawn_file_actions_destroy(&files);
    if (code)
        return JOB_FAIL(job, PERCEPT_NOT_FOUND, "STEP needs occt-draw, which cannot be run (%s); " PACKAGES,
                        strerror(code));
    waitpid(child, NULL, 0); /* its status says nothing of the script, but its log does */
    return PERCEPT_OK;
}

static percept_status check_log(percept_job *job, const char *log)
{
    if (!strstr(log, "STARTED"))
        return JOB_FAIL(job, PERCEPT_NOT_FOUND, "occt-draw cannot load its modules; " PACKAGES);
    if (strstr(log, "Unresolved Reference") || strstr(log, "Incorrect Syntax"))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "some of its entities are damaged or missing; export it again");
    if (!strstr(log, "FINISHED"))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "Open CASCADE finds no surface in it within %d s; export its solids in one file, or a mesh",
                        CPU_SECONDS);
    if (strstr(log, "empty faces"))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "some of its faces cannot be tessellated; export a mesh instead");
    return PERCEPT_OK;
}

static percept_status convert(percept_job *job, const percept_file *file, const char *folder, percept_mesh *mesh)
{
    const char *input = cli_path(job, folder, "part.step"), *script = cli_path(job, folder, "script.tcl"),
               *output = cli_path(job, folder, "part.obj");
    percept_file log, converted;
    TRY(input && script ? file_write(input, file->bytes, file->size, &job->error) : job_failure(job));
    TRY(file_write(script, SCRIPT, strlen(SCRIPT), &job->error));
    TRY(run_converter(job, folder));
    TRY(cli_read_file(job, cli_path(job, folder, "log"), &log));
    TRY(check_log(job, log.bytes));
    if (output && access(output, F_OK) != 0)
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "it has no faces; export its solids");
    TRY(cli_read_file(job, output, &converted));
    return mesh_decode_painted(job, output, &converted, mesh);
}

static bool holds(const percept_file *file, const char *text)
{
    return memmem(file->bytes, file->size, text, strlen(text));
}

percept_status step_tessellate(percept_job *job, const percept_file *file, percept_mesh *mesh)
{
    if (!holds(file, "END-ISO-10303-21"))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "it is cut short, with no END-ISO-10303-21");
    if (!holds(file, "LENGTH_UNIT")) /* Open CASCADE would assume millimetres */
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "it states no unit of length; export it again, or as a mesh");
    const char *parent = getenv("TMPDIR");
    char *folder = arena_printf(&job->arena, &job->error, "%s/percept-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!folder || !mkdtemp(folder))
        return folder ? file_unwritable(folder, &job->error) : job_failure(job);
    text_scanner text = scanner_begin(file->bytes, file->size); /* past a byte-order mark */
    percept_status status = convert(job, &(percept_file){text.at, .size = text.end - text.at}, folder, mesh);
    int descriptor = open(folder, O_DIRECTORY | O_CLOEXEC);
    for (const char *const *name = (const char *[]){"part.step", "script.tcl", "log", "part.obj", "part.mtl", NULL};
         *name && descriptor >= 0; name++)
        unlinkat(descriptor, *name, 0);
    close(descriptor);
    rmdir(folder);
    return status;
}
