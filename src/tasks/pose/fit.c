/* Point-to-plane ICP for a trial, and what its last round says of the pose's stiffness. */
#include "tasks/pose/trial.h"

#include "core/common.h"

enum { SETTLING_POINTS = 160, SETTLING_ROUNDS = 8, POLISHING_POINTS = 900, POLISHING_ROUNDS = 15 };
static const double SETTLING_REACH = 0.1; /* diameters */
/* A move that raises the mean squared error by less than this share of its own square is weak. */
static const double WEAK_STIFFNESS = 0.008;

/* At most `most` of the scene's points, evenly chosen from those in the object's box. */
static point_cloud gather(const trial_bench *bench, const rigid *pose, double margin, int most)
{
    vec3 half = vec3_step((vec3){margin, margin, margin}, 0.5, bench->object->size);
    double reach = (bench->object->radius + margin) * (bench->object->radius + margin);
    int count = 0, step = 1, inside = 0;
    for (const surfel *item = bench->cloud->surfels; item < bench->cloud->surfels + bench->cloud->count; item++) {
        vec3 gap = vec3_subtract(item->point, pose->origin);
        if (vec3_dot(gap, gap) > reach)
            continue;
        gap = rigid_rotate_back(pose, gap);
        if (fabs(gap.x) > half.x || fabs(gap.y) > half.y || fabs(gap.z) > half.z || (inside++ & (step - 1)))
            continue;
        bench->nearby[count++] = *item;
        if (count < ICP_MAX_POINTS)
            continue;
        for (count = 0, step *= 2; count < ICP_MAX_POINTS / 2; count++)
            bench->nearby[count] = bench->nearby[2 * count];
    }
    for (int i = 0; count > most && i < most; i++)
        bench->nearby[i] = bench->nearby[(int64_t)i * count / most];
    return (point_cloud){bench->nearby, MIN(count, most)};
}

bool trial_settle(const trial_bench *bench, pose_trial *trial)
{
    const percept_object *object = bench->object;
    double tolerance = agreement_tolerance(bench, trial->pose.origin.z),
           reach = MAX(SETTLING_REACH * object->diameter, 2 * tolerance);
    icp_settings settings = {true,           reach,           1.4 * tolerance, COARSE_SPACING * object->diameter,
                             object->radius, 0.1 * tolerance, SETTLING_ROUNDS};
    point_cloud points =
        gather(bench, &trial->pose, reach, bench->scene->masked ? SETTLING_POINTS : 2 * SETTLING_POINTS);
    return icp_align(&object->coarse, &points, &settings, &trial->pose, &trial->fitting);
}

bool trial_polish(const trial_bench *bench, pose_trial *trial)
{
    const percept_object *object = bench->object;
    double tolerance = agreement_tolerance(bench, trial->pose.origin.z);
    icp_settings settings = {true,           1.6 * tolerance,  1.2 * tolerance, FINE_SPACING * object->diameter,
                             object->radius, 0.03 * tolerance, POLISHING_ROUNDS};
    point_cloud points = gather(bench, &trial->pose, settings.reach, POLISHING_POINTS);
    return icp_align(&object->fine, &points, &settings, &trial->pose, &trial->fitting);
}

static bool is_declared(const percept_object *object, vec3 turn)
{
    return object->free_axis_count > 1 ||
           (object->free_axis_count == 1 && fabs(vec3_dot(vec3_unit(turn), object->free_axes[0].direction)) > 0.95);
}

int trial_weak_moves(const percept_object *object, const pose_trial *trial, twist moves[EIGEN_MAX])
{
    const eigen_system *stiffness = &trial->fitting.stiffness;
    int weak = 0, count = 0;
    while (weak < EIGEN_MAX && stiffness->values[EIGEN_MAX - 1 - weak] < WEAK_STIFFNESS)
        weak++;
    /* Equally weak moves come mixed. Ordering them by how much they turn parts the turns from the pure shifts. */
    const double(*vectors)[EIGEN_MAX] = stiffness->vectors + EIGEN_MAX - weak;
    double turning[EIGEN_MAX][EIGEN_MAX] = {{0}};
    for (int i = 0; i < weak; i++) {
        for (int j = i; j < weak; j++)
            turning[i][j] = vec3_dot(vec3_from(vectors[i]), vec3_from(vectors[j]));
    }
    eigen_system parted = eigen_solve(weak, turning);
    for (int k = 0; k < weak; k++) {
        twist move = {0};
        for (int i = 0; i < weak; i++) {
            move.turn = vec3_step(move.turn, parted.vectors[k][i], vec3_from(vectors[i]));
            move.shift = vec3_step(move.shift, parted.vectors[k][i], vec3_from(vectors[i] + 3));
        }
        if (!twist_turns(move) || !is_declared(object, move.turn))
            moves[count++] = move;
    }
    return count;
}

rigid twist_follow(const percept_object *object, const pose_trial *trial, twist move, double distance)
{
    if (!twist_turns(move))
        return (rigid){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, vec3_scale(vec3_unit(move.shift), distance)};
    /* A turn and a shift across it are one turn about another line. */
    vec3 turn = vec3_scale(move.turn, 1 / object->radius);
    vec3 through = vec3_step(trial->fitting.pivot, 1 / vec3_dot(turn, turn), vec3_cross(turn, move.shift));
    rigid radian = rigid_rotation(vec3_unit(turn), through), still = RIGID_IDENTITY;
    double per_radian = MAX(pose_distance(object, &still, &radian), 1e-9);
    return rigid_rotation(vec3_scale(vec3_unit(turn), CLAMP(distance / per_radian, -M_PI_2, M_PI_2)), through);
}
