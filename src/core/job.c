#include "core/job.h"

#include "core/budget.h"

#include <stdlib.h>
#include <string.h>

percept_job *percept_job_create(const percept_resources *resources)
{
    percept_job *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    if (resources)
        job->resources = *resources;
    if (job->resources.max_pixels == 0)
        job->resources.max_pixels = PERCEPT_DEFAULT_MAX_PIXELS;
    job->arena.budget = job->resources.budget;
    job->stage_began_ms = monotonic_ms();
    return job;
}

void percept_job_destroy(percept_job *job)
{
    if (job)
        arena_clear(&job->arena);
    free(job);
}

void percept_job_cancel(percept_job *job)
{
    atomic_store(&job->cancelled, true);
}

const percept_error *percept_job_error(const percept_job *job)
{
    return &job->error;
}

void *job_alloc(percept_job *job, size_t count, size_t size)
{
    return arena_alloc(&job->arena, count, size, &job->error);
}

void *job_zeroed(percept_job *job, size_t count, size_t size)
{
    return arena_zeroed(&job->arena, count, size, &job->error);
}

void job_release(percept_job *job, const void *memory)
{
    arena_release(&job->arena, memory);
}

percept_status job_join_budget(percept_job *job, percept_budget *budget)
{
    TRY(budget_reserve(budget, job->arena.bytes, 0, &job->error));
    job->resources.budget = job->arena.budget = budget;
    return PERCEPT_OK;
}

percept_status job_check(percept_job *job)
{
    atomic_store_explicit(&job->has_progressed, true, memory_order_relaxed);
    return atomic_load(&job->cancelled) ? JOB_FAIL(job, PERCEPT_CANCELLED, "the job was cancelled") : PERCEPT_OK;
}

percept_status job_end_stage(percept_job *job, const char *name)
{
    int index = 0;
    while (index < job->stage_count && strcmp(job->stages[index].name, name) != 0)
        index++;
    double now = monotonic_ms();
    if (index < JOB_MAX_STAGES) {
        job->stages[index].name = name;
        job->stages[index].milliseconds += now - job->stage_began_ms;
        job->stage_count = MAX(job->stage_count, index + 1);
    }
    job->stage_began_ms = now;
    return job_check(job);
}
