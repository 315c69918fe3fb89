/* The CSV files that `percept` reads. */
#include "cli/datasets/arm_poses.h"
#include "cli/datasets/verdict_rows.h"
#include "targets.h"

percept_status fuzz_csv(percept_job *job, percept_file input)
{
    static arm_poses poses;
    if (!(input.bytes = arena_copy(&job->arena, input.bytes, input.size, &job->error)))
        return job_failure(job);
    if (verdict_rows_parse(job, &input, 0.1, &(verdict_table){0}) == PERCEPT_OK)
        return PERCEPT_OK;
    return arm_poses_parse(job, &input, POSE_FORMAT_OWN, &poses);
}
