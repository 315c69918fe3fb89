/* The method of Wang, Zhang and An: match the principal axes and centroids of a cloud and of the model, then run
 * point-to-point ICP until it comes to rest. Axes have no sign, so all four proper rotations are tried. */
#include "tasks/pose/search.h"

#include "core/job.h"

#include <stdlib.h>

enum { MAX_POINTS = 1000, MAX_ROUNDS = 60, MIN_POINTS = 30, MAX_CLUSTERS = 40 };
static const double CLUSTER_GAP = 0.04, MAX_CLUSTER_SPREAD = 0.6; /* diameters */

static void try_cloud(pose_search *search, const point_cloud *whole)
{
    const percept_object *object = search->object;
    point_cloud points = {search->benches->nearby, MIN(whole->count, MAX_POINTS)};
    for (int i = 0; i < points.count; i++)
        points.surfels[i] = whole->surfels[(int64_t)i * whole->count / points.count];
    double variances[3];
    rigid axes = cloud_principal_axes(whole, variances), from_model = rigid_inverse(&object->principal);
    icp_settings settings = {false,          object->diameter,        object->diameter, 0,
                             object->radius, 1e-4 * object->diameter, MAX_ROUNDS};
    for (int signs = 0; signs < 4 && sqrt(variances[0]) < MAX_CLUSTER_SPREAD * object->diameter; signs++) {
        rigid turned = {vec3_scale(axes.x, signs & 1 ? -1 : 1), vec3_scale(axes.y, signs & 2 ? -1 : 1),
                        .origin = axes.origin};
        turned.z = vec3_cross(turned.x, turned.y);
        rigid start = rigid_compose(&turned, &from_model);
        pose_trial *trial = search_add(search, &start);
        if (!trial)
            return;
        trial->is_polished = true;
        trial->is_spent = !icp_align(&object->fine, &points, &settings, &trial->pose, &trial->fitting);
        /* The pose stays as it is; this only measures its stiffness. */
        pose_trial copy = *trial;
        if (trial_polish(search->benches, &copy)) {
            trial->fitting.stiffness = copy.fitting.stiffness;
            trial->fitting.pivot = copy.fitting.pivot;
        }
        trial_judge(search->benches, trial);
    }
}

/* Gives each cube the number of the first cube that it is joined to, through any of their 26 neighbours. */
static void join_cubes(const key_table *cubes, uint32_t *cluster, uint32_t *queue)
{
    for (uint32_t seed = 1; seed <= cubes->count; seed++) {
        if (cluster[seed])
            continue;
        cluster[queue[0] = seed] = seed;
        for (uint32_t begin = 0, end = 1; begin < end; begin++) {
            for (int way = 0; way < 27; way++) {
                uint32_t next = key_table_entry(cubes, voxel_beside(cubes->keys[queue[begin] - 1], way))->number;
                if (next && !cluster[next])
                    cluster[queue[end++] = next] = seed;
            }
        }
    }
}

percept_status search_principal_axes(pose_search *search)
{
    percept_job *job = search->job;
    const point_cloud *cloud = &search->cloud;
    size_t room = (size_t)cloud->count + 1;
    uint32_t *owner = job_zeroed(job, 4 * room, sizeof *owner), *cluster = owner + room, *sizes = cluster + room;
    point_cloud piece = {job_alloc(job, cloud->count, sizeof(surfel)), 0};
    key_table cubes = {&job->arena, .error = &job->error};
    TRY(owner && piece.surfels ? key_table_reserve(&cubes, room) : job_failure(job));
    double per_metre = 1 / (CLUSTER_GAP * search->object->diameter);
    for (int i = 0; i < cloud->count; i++)
        owner[i] = key_table_number(&cubes, voxel_key(cloud->surfels[i].point, per_metre));
    join_cubes(&cubes, cluster, sizes + room);
    for (int i = 0; i < cloud->count; i++)
        sizes[owner[i] = cluster[owner[i]]]++;
    /* A mask may be one object, cut in pieces by what stands before it. */
    if (search->scene.masked)
        try_cloud(search, cloud);
    for (int round = 0; round < MAX_CLUSTERS; round++) {
        uint32_t largest = 0;
        for (uint32_t number = 1; number <= cubes.count; number++)
            largest = sizes[number] > sizes[largest] ? number : largest;
        if (sizes[largest] < MIN_POINTS || (search->scene.masked && sizes[largest] == room - 1))
            break;
        piece.count = (int)(sizes[largest] = 0);
        for (int i = 0; i < cloud->count; i++) {
            if (owner[i] == largest)
                piece.surfels[piece.count++] = cloud->surfels[i];
        }
        try_cloud(search, &piece);
        TRY(job_check(job));
    }
    return PERCEPT_OK;
}
