#include "core/budget.h"
#include "core/job.h"
#include "core/pool.h"
#include "core/statistics.h"
#include "core/text.h"
#include "unit.h"

#include <pthread.h>
#include <sched.h>

static void a_budget_is_shared_and_given_back(void **state)
{
    percept_resources resources = {.budget = percept_budget_create(MEBIBYTE)};
    percept_job *first = percept_job_create(&resources), *second = percept_job_create(&resources);
    assert_null(job_alloc(first, 2, MEBIBYTE));
    assert_int_equal(first->error.status, PERCEPT_TOO_LARGE);
    assert_null(job_alloc(first, SIZE_MAX / 2, 4));
    assert_int_equal((uintptr_t)job_alloc(first, 600000, 1) % 64, 0);
    assert_null(job_alloc(second, 600000, 1));
    assert_int_equal(second->error.status, PERCEPT_BUSY);
    percept_job_destroy(first);
    assert_non_null(job_alloc(second, 600000, 1));
    percept_job_destroy(second);
    assert_int_equal(budget_reserve(resources.budget, MEBIBYTE, 0, &(percept_error){0}), PERCEPT_OK);
    percept_budget_destroy(resources.budget);
}

enum { ITEMS = 1001, ROUNDS = 2000, CALLERS = 3 };

typedef struct {
    percept_pool *pool;
    int visits[ITEMS];
    atomic_int widest;
} counting;

static void visit(void *context, pool_part part)
{
    counting *counts = context;
    counts->widest = part.count;
    for (int64_t i = part_begin(part, ITEMS); i < part_end(part, ITEMS); i++)
        counts->visits[i]++;
}

static void *visit_often(void *context)
{
    for (int round = 0; round < ROUNDS; round++)
        pool_run(((counting *)context)->pool, 1 + round % 5, visit, context);
    return NULL;
}

static void callers_that_share_a_pool_each_visit_every_item_once(void **state)
{
    static counting counts[CALLERS];
    percept_pool *pool = percept_pool_create(4);
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        counts[i].pool = pool;
        assert_int_equal(pthread_create(&callers[i], NULL, visit_often, &counts[i]), 0);
    }
    for (int i = 0; i < CALLERS; i++) {
        pthread_join(callers[i], NULL);
        for (int item = 0; item < ITEMS; item++)
            assert_int_equal(counts[i].visits[item], ROUNDS);
    }
    percept_pool_destroy(pool);
}

typedef struct {
    percept_pool *pool;
    pthread_t threads[CALLERS];
    bool yields;
    atomic_int entered, computing, steps, crowded_steps;
    atomic_bool may_leave;
} crowd;

static void *compute(void *context)
{
    crowd *all = context;
    pool_enter(all->pool);
    for (all->entered++; !all->may_leave; all->steps++) {
        all->crowded_steps += ++all->computing > pool_threads(all->pool);
        sched_yield();
        all->computing--;
        if (all->yields)
            pool_yield(all->pool);
    }
    pool_leave(all->pool);
    return NULL;
}

static void add_thread(crowd *all)
{
    int index = all->entered;
    assert_int_equal(pthread_create(&all->threads[index], NULL, compute, all), 0);
    while (all->entered == index)
        sched_yield();
}

static void disperse(crowd *all)
{
    all->may_leave = true;
    for (int i = 0; i < all->entered; i++)
        pthread_join(all->threads[i], NULL);
    percept_pool_destroy(all->pool);
}

static void a_pool_lends_only_idle_cores(void **state)
{
    static counting counts;
    crowd all = {.pool = percept_pool_create(CALLERS)};
    for (int working = 1; working <= CALLERS; working++) {
        add_thread(&all);
        pool_run(all.pool, 100, visit, &counts);
        assert_int_equal(counts.widest, CALLERS + 1 - working);
    }
    disperse(&all);
}

/* None of them ends until all have begun. A thread that the system holds up loses its core, so a few steps may overlap;
 * with no sharing, nearly all would. */
static void threads_past_the_cores_take_turns(void **state)
{
    crowd all = {percept_pool_create(1), .yields = true};
    for (int i = 0; i < CALLERS; i++)
        add_thread(&all);
    for (int until = all.steps + 300; all.steps < until;)
        sched_yield();
    disperse(&all);
    assert_true(all.crowded_steps < all.steps / 2);
}

static void a_thread_that_never_pauses_keeps_no_other_out(void **state)
{
    crowd all = {.pool = percept_pool_create(1)};
    add_thread(&all);
    add_thread(&all);
    assert_int_equal(all.entered, 2);
    disperse(&all);
}

static void times_are_read_with_their_zones(void **state)
{
    double seconds;
    assert_true(text_parse_time("1970-01-02T01:00:00.25+01:00", &seconds));
    assert_near(seconds, 86400.25, 1e-9);
    assert_true(text_parse_time("2001-09-09 01:46:40Z", &seconds));
    assert_near(seconds, 1e9, 0);
    const char *const wrong[] = {"", "2026-02-30T00:00:00Z", "2026-01-01T00:00:00", "2026-01-01T00:00:00Zx",
                                 "1798748281"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(text_parse_time(wrong[i], &seconds));
}

static void broken_utf8_is_found_and_repaired(void **state)
{
    assert_true(text_is_utf8("a \xc3\xa9 \xe2\x82\xac \xf0\x9f\xa4\x96"));
    char text[] = "\xc0\xaf \xed\xa0\x80 \xc3\xa9 \xe2\x82";
    assert_false(text_is_utf8(text));
    text_repair_utf8(text);
    assert_string_equal(text, "?? ??? \xc3\xa9 ??");
}

static void quantiles_are_right_whatever_the_order_and_the_ties(void **state)
{
    enum { COUNT = 101 };
    for (int i = 0; i < 3 * COUNT * (COUNT - 1); i += 7) {
        int rank = i % (COUNT - 1), stride = i / 3 % (COUNT - 1) + 1, ties = (int[]){1, 10, COUNT}[i % 3];
        double values[COUNT];
        for (int k = 0; k < COUNT; k++)
            values[k] = floor((double)(k * stride % COUNT) / ties);
        double under = floor((double)rank / ties), over = floor((rank + 1.0) / ties);
        assert_near(quantile(values, COUNT, (rank + 0.25) / (COUNT - 1)), 0.75 * under + 0.25 * over, 1e-9);
        for (int k = 0; k < COUNT; k++)
            assert_true(k <= rank ? values[k] <= under : values[k] >= over);
    }
    assert_true(isnan(median((double[]){NAN, NAN, NAN}, 3)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_budget_is_shared_and_given_back),
        cmocka_unit_test(callers_that_share_a_pool_each_visit_every_item_once),
        cmocka_unit_test(a_pool_lends_only_idle_cores),
        cmocka_unit_test(threads_past_the_cores_take_turns),
        cmocka_unit_test(a_thread_that_never_pauses_keeps_no_other_out),
        cmocka_unit_test(quantiles_are_right_whatever_the_order_and_the_ties),
        cmocka_unit_test(times_are_read_with_their_zones),
        cmocka_unit_test(broken_utf8_is_found_and_repaired),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
