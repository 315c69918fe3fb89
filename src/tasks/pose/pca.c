/* The method of Wang, Zhang and An: match the principal axes and centroids of a cloud and of the model, then run
 * point-to-point ICP until it converges. Axes have no sign, so all four proper rotations are tried. */
#include "tasks/pose/search.h"

#include "geometry/icp.h"
#include "tasks/pose/sampling.h"

enum { MAX_POINTS = 1000, MAX_ITERATIONS = 60, MIN_POINTS = 30, MAX_CLUSTERS = 40 };

static void align_cluster(pose_search *search, const point_cloud *whole, surfel *room)
{
    const percept_object *object = search->object;
    point_cloud points = {room, MIN(whole->count, MAX_POINTS)};
    for (int i = 0; i < points.count; i++)
        points.surfels[i] = whole->surfels[(int64_t)i * whole->count / points.count];
    double variances[3];
    rigid axes = cloud_principal_axes(whole, variances), from_model = rigid_inverse(&object->principal);
    icp_settings settings = {false,          object->diameter,        object->diameter, 0,
                             object->radius, 1e-4 * object->diameter, MAX_ITERATIONS};
    for (int signs = 0; signs < 4 && sqrt(variances[0]) < MAX_CLUSTER_SPREAD * object->diameter; signs++) {
        rigid flipped = {vec3_scale(axes.x, signs & 1 ? -1 : 1), vec3_scale(axes.y, signs & 2 ? -1 : 1),
                         .origin = axes.origin};
        flipped.z = vec3_cross(flipped.x, flipped.y);
        rigid start = rigid_compose(&flipped, &from_model);
        pose_hypothesis *hypothesis = search_add(search, &start);
        if (!hypothesis)
            return;
        icp_result result;
        if (!icp_align(&object->fine, &points, &settings, &hypothesis->pose, &result))
            continue;
        hypothesis->converged = result.converged;
        hypothesis_verify(search->workspaces, hypothesis);
    }
}

/* Labels the 26-connected components: each voxel gets the number of its component's first voxel. */
static void label_components(const key_table *voxels, uint32_t *cluster, uint32_t *queue)
{
    for (uint32_t seed = 1; seed <= voxels->count; seed++) {
        if (cluster[seed])
            continue;
        cluster[queue[0] = seed] = seed;
        for (uint32_t begin = 0, end = 1; begin < end; begin++) {
            for (int neighbour = 0; neighbour < 27; neighbour++) {
                uint32_t next =
                    key_table_entry(voxels, voxel_neighbour(voxels->keys[queue[begin] - 1], neighbour))->number;
                if (next && !cluster[next])
                    cluster[queue[end++] = next] = seed;
            }
        }
    }
}

/* The surface of the candidates, or of those in the mask. */
static percept_status sample_cloud(pose_search *search, point_cloud *cloud)
{
    const search_frame *frame = &search->frame;
    scene_samples samples;
    TRY(search_frame_sample(search->job, frame, PCA_SPACING * frame->diameter, &samples));
    if (!(cloud->surfels = job_alloc(search->job, samples.count + 1, sizeof(surfel))))
        return job_failure(search->job);
    for (const scene_surfel *item = samples.surfels; item < samples.surfels + samples.count; item++) {
        if (!item->is_contour && (!frame->masked || (frame->flags[item->pixel] & PIXEL_IN_MASK)))
            cloud->surfels[cloud->count++] = item->surfel;
    }
    return job_end_stage(search->job, "points");
}

percept_status search_principal_axes(pose_search *search, int *surfels)
{
    percept_job *job = search->job;
    point_cloud sampled = {0}, *cloud = &sampled;
    TRY(sample_cloud(search, cloud));
    if ((*surfels = cloud->count) < MIN_POINTS)
        return PERCEPT_OK;
    size_t room = (size_t)cloud->count + 1;
    uint32_t *owner = job_zeroed(job, 4 * room, sizeof *owner), *cluster = owner + room, *sizes = cluster + room;
    point_cloud piece = {job_alloc(job, cloud->count + MAX_POINTS, sizeof(surfel)), 0};
    key_table voxels = {&job->arena, .error = &job->error};
    TRY(owner && piece.surfels ? key_table_reserve(&voxels, room) : job_failure(job));
    double per_metre = 1 / (CLUSTER_GAP * search->object->diameter);
    for (int i = 0; i < cloud->count; i++)
        owner[i] = key_table_number(&voxels, voxel_key(cloud->surfels[i].point, per_metre));
    label_components(&voxels, cluster, sizes + room);
    for (int i = 0; i < cloud->count; i++)
        sizes[owner[i] = cluster[owner[i]]]++;
    /* A mask may be one object that occlusion cuts into pieces. */
    if (search->frame.masked)
        align_cluster(search, cloud, piece.surfels + cloud->count);
    for (int round = 0; round < MAX_CLUSTERS; round++) {
        uint32_t largest = 0;
        for (uint32_t number = 1; number <= voxels.count; number++)
            largest = sizes[number] > sizes[largest] ? number : largest;
        if (sizes[largest] < MIN_POINTS || (search->frame.masked && sizes[largest] == room - 1))
            break;
        piece.count = (int)(sizes[largest] = 0);
        for (int i = 0; i < cloud->count; i++) {
            if (owner[i] == largest)
                piece.surfels[piece.count++] = cloud->surfels[i];
        }
        align_cluster(search, &piece, piece.surfels + cloud->count);
        TRY(job_check(job));
    }
    return job_end_stage(job, "fit");
}
