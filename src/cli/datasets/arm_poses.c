#include "cli/datasets/arm_poses.h"

#include "cli/datasets/csv.h"

#include <string.h>

/* All zero without a header that names every number. They then follow the picture's name, in the usual order. */
typedef struct {
    int width, picture, numbers[POSE_MAX_NUMBERS], count;
} pose_columns;

typedef struct {
    percept_job *job;
    arm_poses *poses;
    int format;
    pose_columns columns;
} pose_reader;

static pose_columns columns_named(const csv_row *row)
{
    static const char *const orders[][POSE_MAX_NUMBERS + 1] = {{"x", "y", "z", "qx", "qy", "qz", "qw"},
                                                               {"x", "y", "z", "rx", "ry", "rz"}};
    for (size_t order = 0; order < COUNT_OF(orders); order++) {
        pose_columns found = {row->width, .picture = MAX(csv_column(row, "name"), 0)};
        const char *const *name = orders[order];
        for (; *name && (found.numbers[found.count] = csv_column(row, *name)) >= 0; name++)
            found.count++;
        if (!*name)
            return found;
    }
    return (pose_columns){0};
}

static bool is_comment(const csv_row *row)
{
    return *row->cells[0] == '#';
}

/* A picture's name is enough, so that a first row with a slip in it is refused and not taken for a title. */
static bool starts_poses(const csv_row *row)
{
    int numbers = 0;
    for (int place = 1; place < row->count; place++)
        numbers += csv_number(row->cells[place], &(double){0});
    return !is_comment(row) && (numbers >= 6 || csv_is_picture_name(row->cells[0]) || columns_named(row).count > 0);
}

static percept_status read_pose(const pose_reader *reader, const csv_row *row, percept_pose *pose)
{
    const pose_columns *named = reader->columns.count > 0 ? &reader->columns : NULL;
    double numbers[POSE_MAX_NUMBERS];
    int count = named ? named->count : row->count - 1;
    if (named ? row->count > named->width : count != 6 && count != 7)
        return JOB_FAIL(reader->job, PERCEPT_BAD_FILE, "expected a picture's name, and %s%s",
                        pose_format_form(reader->format),
                        row->separator == ',' && row->count > 8 ? ", with decimal points and not commas" : "");
    for (int i = 0; i < count; i++) {
        const char *cell = csv_cell(row, named ? named->numbers[i] : 1 + i);
        if (!csv_number(cell, &numbers[i]))
            return JOB_FAIL(reader->job, PERCEPT_BAD_FILE, "expected a number, not \"%.40s\"", cell);
    }
    /* A controller lists w first, but named columns were read with it last. */
    if (named && count == 7 && reader->format != POSE_FORMAT_OWN)
        memcpy(numbers + 3, (double[]){numbers[6], numbers[3], numbers[4], numbers[5]}, 4 * sizeof *numbers);
    return pose_format_read_arm(reader->format, numbers, count, pose, &reader->job->error);
}

static percept_status take_row(void *context, const csv_row *row)
{
    pose_reader *reader = context;
    pose_columns header = columns_named(row);
    if (is_comment(row))
        return PERCEPT_OK;
    if (header.count > 0) {
        reader->columns = header;
        return PERCEPT_OK;
    }
    if (reader->poses->count == MAX_ARM_POSES)
        return JOB_FAIL(reader->job, PERCEPT_TOO_LARGE, "there are more than %d poses", MAX_ARM_POSES);
    arm_pose *read = &reader->poses->rows[reader->poses->count++];
    *read = (arm_pose){csv_cell(row, reader->columns.picture), .line = row->line};
    return read_pose(reader, row, &read->pose);
}

percept_status arm_poses_parse(percept_job *job, const percept_file *file, int format, arm_poses *poses)
{
    static const csv_layout layout = {"a picture's name and the arm's pose", starts_poses, take_row};
    poses->count = 0;
    return csv_read(job, file, &layout, &(pose_reader){job, poses, .format = format});
}
