/* Which pixels a box or a point chooses, in instance maps drawn as text. */
#include "core/job.h"
#include "tasks/target/choice.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

enum { COLUMNS = 16, ROWS = 8, CELL = 20, WIDTH = COLUMNS * CELL, HEIGHT = ROWS * CELL, MOST = 9 };

/* Each character is a square of pixels, and a digit is an instance's number. */
typedef const char *drawing[ROWS];

typedef struct {
    uint16_t numbers[WIDTH * HEIGHT];
    uint8_t selected[WIDTH * HEIGHT];
    instance instances[MOST];
    instance_map map;
    char chosen[64];
} scene;

static scene *draw(const drawing rows)
{
    static scene drawn;
    memset(&drawn, 0, sizeof drawn);
    for (int at = 0; at < WIDTH * HEIGHT; at++) {
        const char *row = rows[at / WIDTH / CELL];
        drawn.numbers[at] = row && row[at % WIDTH / CELL] != '.' ? row[at % WIDTH / CELL] - '0' : 0;
    }
    drawn.map = (instance_map){WIDTH, HEIGHT, drawn.numbers, drawn.instances, MOST, .pixel_size = 2};
    instances_measure(&drawn.map);
    return &drawn;
}

/* Such as "1:100 2:50", the percentage that is selected of each instance. The background would be 0. */
static const char *chosen(scene *drawn)
{
    int counts[MOST + 1] = {0}, length = 0;
    for (int at = 0; at < WIDTH * HEIGHT; at++)
        counts[drawn->numbers[at]] += drawn->selected[at];
    for (int k = 0; k <= MOST; k++) {
        if (counts[k])
            length += snprintf(drawn->chosen + length, sizeof drawn->chosen - length, "%s%d:%d", length ? " " : "", k,
                               k ? 100 * counts[k] / drawn->instances[k - 1].area : 0);
    }
    return drawn->chosen;
}

/* The box is in characters. */
static const char *boxed(const drawing rows, double u, double v, double width, double height)
{
    scene *drawn = draw(rows);
    percept_job *job = percept_job_create(NULL);
    percept_box box = {(int)(u * CELL), (int)(v * CELL), (int)(width * CELL), (int)(height * CELL)};
    assert_int_equal(choose_by_box(job, &drawn->map, box, drawn->selected), PERCEPT_OK);
    percept_job_destroy(job);
    return chosen(drawn);
}

static const char *clicked(const drawing rows, int u, int v)
{
    scene *drawn = draw(rows);
    choose_by_point(&drawn->map, (percept_pixel){u, v}, drawn->selected);
    return chosen(drawn);
}

// clang-format off
static const drawing crowd = {
    "................",
    "..222...........",
    "..222...........",
    "..2221111333....",
    "..2221111333....",
    ".....1111333....",
    ".....444444444..",
};
static const drawing diagonal = {
    ".11.....22......",
    "..111...22......",
    "....111.........",
    "......111.......",
    ".3......11......",
};
static const drawing split = {
    "................",
    ".1112223.44.555.",
    ".1112223.44.555.",
    "................",
    ".666777666......",
    ".88.777.99......",
};
static const drawing stacked = {
    "11111111........",
    "11111111..3333..",
    "11122111..3.....",
    "11122111..3.....",
    "11111111..3.....",
    "11111111........",
};
// clang-format on

static void a_loose_or_tight_box_gives_the_whole_object_and_no_neighbour(void **unused)
{
    assert_string_equal(boxed(crowd, 5, 3, 4, 3), "1:100");
    assert_string_equal(boxed(crowd, 4.5, 2.5, 5, 4), "1:100");
    assert_string_equal(boxed(crowd, 3, 1.5, 8, 6), "1:100");
    assert_string_equal(boxed(crowd, 5.2, 3.1, 3.6, 2.8), "1:100");
    assert_string_equal(boxed(stacked, 9, 0, 7, 7), "3:100");
}

static void what_merely_lies_in_an_objects_box_is_left_out(void **unused)
{
    assert_string_equal(boxed(diagonal, 1, 0, 9, 5), "1:100");
    assert_string_equal(boxed(stacked, 0, 0, 8, 6), "1:100");
    assert_string_equal(boxed(stacked, 2.5, 1.5, 3, 3), "2:100");
}

static void the_pieces_of_a_split_object_are_joined(void **unused)
{
    assert_string_equal(boxed(split, 1, 1, 7, 2), "1:100 2:100 3:100");
    assert_string_equal(boxed(split, 0.5, 0.5, 6.7, 3), "1:100 2:100");
    assert_string_equal(boxed(split, 9, 1, 6, 2), "4:100 5:100");
    assert_string_equal(boxed(split, 8.5, 0, 7.5, 5), "5:100");
}

static void merged_objects_are_cut_at_the_box(void **unused)
{
    assert_string_equal(boxed(crowd, 11, 5.8, 3, 1.4), "4:33");
    assert_string_equal(boxed(stacked, 0, 0, 2, 6), "1:27");
}

static void a_box_on_nothing_chooses_nothing(void **unused)
{
    assert_string_equal(boxed(crowd, 12, 0, 4, 3), "");
    assert_string_equal(boxed(crowd, 11.5, 2, 4, 3), "");
    assert_string_equal(boxed(stacked, 10.7, 1.7, 3, 3), "");
    assert_string_equal(boxed((drawing){0}, 0, 0, COLUMNS, ROWS), "");
}

static void a_point_chooses_what_is_under_or_just_beside_it(void **unused)
{
    assert_string_equal(clicked(crowd, 5 * CELL, 3 * CELL), "1:100");
    assert_string_equal(clicked(crowd, 5 * CELL - 1, 3 * CELL), "2:100");
    assert_string_equal(clicked(crowd, 7 * CELL, 3 * CELL - 1), "1:100");
    assert_string_equal(clicked(crowd, 7 * CELL, 3 * CELL - 5), "");
    assert_string_equal(clicked(split, CELL, 4 * CELL), "6:100");
    assert_string_equal(clicked(crowd, WIDTH - 1, HEIGHT - 1), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loose_or_tight_box_gives_the_whole_object_and_no_neighbour),
        cmocka_unit_test(what_merely_lies_in_an_objects_box_is_left_out),
        cmocka_unit_test(the_pieces_of_a_split_object_are_joined),
        cmocka_unit_test(merged_objects_are_cut_at_the_box),
        cmocka_unit_test(a_box_on_nothing_chooses_nothing),
        cmocka_unit_test(a_point_chooses_what_is_under_or_just_beside_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
