#include "scene/sweep.h"

#include "scene/stroke.h"
#include "scene/sweep_tuning.h"

/* The move from one pose of the path to the next. */
typedef struct {
    const rigid *from, *to;
    double length, angle;
    double reach; /* of the solids, from the tool's origin */
    int pieces;   /* each is one stroke for each solid */
} path_leg;

vec3 sweep_rotation(const rigid *from, const rigid *to)
{
    rigid inverse = rigid_inverse(from), change = rigid_compose(to, &inverse);
    percept_quaternion q = rigid_to_pose(&change).orientation;
    vec3 axis = {q.x, q.y, q.z};
    double sine = vec3_length(axis);
    return vec3_scale(axis, sine > 0 ? copysign(2 * atan2(sine, fabs(q.w)) / sine, q.w) : 0);
}

rigid sweep_interpolate(const rigid *from, const rigid *to, double share)
{
    if (share <= 0 || share >= 1)
        return share <= 0 ? *from : *to;
    rigid rotation = rigid_rotation(vec3_scale(sweep_rotation(from, to), share), from->origin);
    rigid pose = rigid_compose(&rotation, from);
    pose.origin = vec3_step(from->origin, share, vec3_subtract(to->origin, from->origin));
    return pose;
}

/* Seen from a tool that turns by a while it moves by l, a point at r leaves its chord by at most a (a r + 2 l) / 8. */
static path_leg leg_of(const sweep *moving, int index)
{
    const rigid *from = &moving->path[index], *to = from + 1;
    path_leg leg = {from, to, vec3_length(vec3_subtract(to->origin, from->origin)),
                    .angle = vec3_length(sweep_rotation(from, to))};
    for (const solid *shape = moving->solids; shape < moving->solids + moving->solid_count; shape++)
        leg.reach = MAX(leg.reach, vec3_length(shape->pose.origin) + vec3_length(shape->half));
    leg.pieces = 1 + (int)sqrt(leg.angle * (leg.angle * leg.reach + 2 * leg.length) / (8 * CHORD_TOLERANCE));
    return leg;
}

typedef struct {
    rigid from, to;
    double turn;
} path_piece;

static path_piece piece_of(const path_leg *leg, double first, double last)
{
    return (path_piece){sweep_interpolate(leg->from, leg->to, first), sweep_interpolate(leg->from, leg->to, last),
                        leg->angle * (last - first)};
}

static void search_piece(const sweep_scene *scene, const sweep *moving, const path_piece *piece, sweep_blocker kind,
                         obstacle_search *search)
{
    for (int i = 0; i < moving->solid_count; i++) {
        double before = search->nearest.distance;
        for (int k = 0; k < (kind == SWEEP_WALL ? scene->wall_count : scene->view_count); k++) {
            stroke part = stroke_create(&moving->solids[i], &piece->from, &piece->to, piece->turn,
                                        kind == SWEEP_WALL ? &RIGID_IDENTITY : &scene->views[k].camera);
            if (kind == SWEEP_WALL)
                search_wall(search, &part, &scene->walls[k]);
            else
                search_points(search, &part, &scene->views[k], k == 0);
        }
        search->nearest.solid = search->nearest.distance < before ? i : search->nearest.solid;
    }
}

static sweep_hit test_piece(const sweep_scene *scene, const sweep *moving, const sweep_rules *rules, path_piece piece)
{
    for (sweep_blocker kind = SWEEP_WALL; kind <= SWEEP_POINT; kind++) {
        obstacle_search search = {rules, .nearest.distance = kind == SWEEP_WALL ? rules->wall_margin : rules->margin,
                                  .wants_any = true};
        search_piece(scene, moving, &piece, kind, &search);
        if (search.nearest.blocker != SWEEP_FREE)
            return search.nearest;
    }
    for (int i = 0; i < moving->solid_count && !(rules->ignores_hidden && rules->ignores_unmeasured); i++) {
        stroke part = stroke_create(&moving->solids[i], &piece.from, &piece.to, piece.turn, &RIGID_IDENTITY);
        sweep_hit hit = find_unseen(scene, rules, &part);
        hit.solid = i;
        if (hit.blocker != SWEEP_FREE)
            return hit;
    }
    return (sweep_hit){.blocker = SWEEP_FREE};
}

static bool is_cancelled(const sweep_scene *scene)
{
    return scene->job && job_check(scene->job) != PERCEPT_OK;
}

/* Whether what stopped a longer piece stops this one too, which saves a search. */
static bool still_blocks(const sweep *moving, const sweep_rules *rules, const sweep_hit *hit, const path_piece *piece)
{
    double margin = hit->blocker == SWEEP_WALL ? rules->wall_margin : rules->margin;
    stroke part = stroke_create(&moving->solids[hit->solid], &piece->from, &piece->to, piece->turn, &RIGID_IDENTITY);
    return stroke_point_distance(&part, hit->point, margin, margin) < margin;
}

/* With NULL for `free_until`, the piece that is blocked is not narrowed down. */
static sweep_hit walk(const sweep_scene *scene, const sweep *moving, const sweep_rules *rules, double *free_until)
{
    sweep_hit hit = {.blocker = SWEEP_FREE};
    double travelled = 0;
    for (int index = 0; index + 1 < moving->pose_count && hit.blocker == SWEEP_FREE; index++) {
        path_leg leg = leg_of(moving, index);
        double passed = 0, blocked = 0;
        for (int piece = 1; piece <= leg.pieces && hit.blocker == SWEEP_FREE; piece++) {
            blocked = (double)piece / leg.pieces;
            hit = is_cancelled(scene) ? (sweep_hit){.blocker = SWEEP_UNMEASURED}
                                      : test_piece(scene, moving, rules, piece_of(&leg, passed, blocked));
            passed = hit.blocker == SWEEP_FREE ? blocked : passed;
        }
        while (free_until && (blocked - passed) * (leg.length + leg.angle * leg.reach) > FREE_UNTIL_TOLERANCE) {
            double middle = (passed + blocked) / 2;
            path_piece half = piece_of(&leg, passed, middle);
            sweep_hit sooner = still_blocks(moving, rules, &hit, &half) ? hit : test_piece(scene, moving, rules, half);
            *(sooner.blocker == SWEEP_FREE ? &passed : &blocked) = middle;
            hit = sooner.blocker == SWEEP_FREE ? hit : sooner;
        }
        travelled += passed * leg.length;
    }
    if (free_until)
        *free_until = travelled;
    return hit;
}

sweep_hit sweep_test(const sweep_scene *scene, const sweep *moving, const sweep_rules *rules)
{
    return walk(scene, moving, rules, NULL);
}

sweep_hit sweep_first(const sweep_scene *scene, const sweep *moving, const sweep_rules *rules, double *free_until)
{
    return walk(scene, moving, rules, free_until);
}

sweep_hit sweep_nearest(const sweep_scene *scene, const sweep *moving, const sweep_rules *rules, double limit)
{
    obstacle_search search = {rules, .nearest.distance = limit};
    for (int pass = 0; pass < 2; pass++) {
        search.is_greedy = pass == 0;
        search.overlap_visits = OVERLAP_VISITS;
        for (int index = 0; index + 1 < moving->pose_count; index++) {
            path_leg leg = leg_of(moving, index);
            for (int i = 0; i < leg.pieces && !is_cancelled(scene); i++) {
                path_piece piece = piece_of(&leg, (double)i / leg.pieces, (i + 1.0) / leg.pieces);
                search_piece(scene, moving, &piece, SWEEP_WALL, &search);
                search_piece(scene, moving, &piece, SWEEP_POINT, &search);
            }
        }
    }
    return search.nearest;
}
