/* A hypothesis is taken only if all that it generates with the earlier ones are symmetries too. That keeps a small turn
 * of a nearly round part out, and makes the choice among equivalent poses the same from any of them. */
#include "geometry/symmetry/group.h"

#include "geometry/symmetry/hypotheses.h"

enum { MAX_ORDER = PERCEPT_MAX_SYMMETRIES + 1, MAX_GENERATORS = 7 }; /* each one at least doubles the order */
enum { MAX_TRIED_PRODUCTS = 400 };                                   /* bounds the time */
static const double SAME_ROTATION = M_PI / MAX_ORDER;

typedef struct {
    rigid members[MAX_ORDER], generators[MAX_GENERATORS];
    int order, generator_count, tried_products;
    double best_mean; /* the first generator's residual */
} rotation_group;

static bool is_member(const rotation_group *group, const rigid *transform)
{
    for (int i = 0; i < group->order; i++) {
        if (rotation_between(transform, &group->members[i]) < SAME_ROTATION)
            return true;
    }
    return false;
}

/* The first generator's powers are the best symmetry. */
static bool fits(const symmetry_fit *fit, const rotation_group *group, const rigid *transform,
                 symmetry_sampling sampling)
{
    symmetry_residual residual = symmetry_measure(fit, transform, sampling);
    return group->generator_count == 1 ? residual.mean < INFINITY : symmetry_is_comparable(residual, group->best_mean);
}

/* Each product is refined, or the errors of its factors would add up. */
static bool add_product(const symmetry_fit *fit, rotation_group *group, const rigid *a, const rigid *b)
{
    rigid product = rigid_compose(a, b);
    if (is_member(group, &product))
        return true;
    if (++group->tried_products > MAX_TRIED_PRODUCTS || !symmetry_refine(fit, &product, &(icp_result){0}))
        return false;
    if (is_member(group, &product))
        return true;
    if (group->order == MAX_ORDER || !fits(fit, group, &product, SOME_SURFELS))
        return false;
    group->members[group->order++] = product;
    return true;
}

static bool close_group(const symmetry_fit *fit, rotation_group *group)
{
    for (int i = 0; i < group->order; i++) {
        for (int k = 0; k < group->generator_count; k++) {
            if (!add_product(fit, group, &group->members[i], &group->generators[k]))
                return false;
        }
    }
    return true;
}

static void try_generator(const symmetry_fit *fit, rotation_group *group, const symmetry_hypothesis *hypothesis)
{
    int order = group->order;
    if (is_member(group, &hypothesis->transform))
        return;
    group->best_mean = order == 1 ? hypothesis->residual : group->best_mean;
    group->generators[group->generator_count++] = hypothesis->transform;
    /* A group's order is a multiple of its subgroup's, unless ICP has slid products onto each other. */
    if (fits(fit, group, &hypothesis->transform, EVERY_SURFEL) && close_group(fit, group) && group->order > order &&
        group->order % order == 0)
        return;
    group->order = order;
    group->generator_count--;
}

percept_status symmetry_find_group(const symmetry_fit *fit, percept_symmetries *found)
{
    symmetry_hypothesis *hypotheses;
    int count;
    TRY(symmetry_hypotheses(fit, &hypotheses, &count));
    rotation_group group = {{RIGID_IDENTITY}, .order = 1};
    for (int i = 0; i < count && 2 * group.order <= MAX_ORDER && group.tried_products < MAX_TRIED_PRODUCTS; i++) {
        try_generator(fit, &group, &hypotheses[i]);
        TRY(job_check(fit->job));
    }
    for (int i = 1; i < group.order; i++)
        found->discrete[found->discrete_count++] = rigid_to_pose(&group.members[i]);
    return PERCEPT_OK;
}
