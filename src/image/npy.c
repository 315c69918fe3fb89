#include "image/npy.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER = 1024, VERSION_AT = 6, LENGTH_AT = 8 };

/* The header is a Python dictionary. Gives the start of a key's value, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " '\"") : "";
}

static bool parse_type(const char *text, npy_array *array)
{
    if (strlen(text) < 4 || !strchr("<>|=", text[0]) || !strchr("buif", text[1]) || !strchr("1248", text[2]) ||
        isdigit((unsigned char)text[3]))
        return false;
    array->big_endian = text[0] == '>';
    array->kind = text[1] == 'f' ? SAMPLE_FLOAT : text[1] == 'i' ? SAMPLE_SIGNED : SAMPLE_UNSIGNED;
    array->sample_bytes = text[2] - '0';
    return array->kind != SAMPLE_FLOAT || array->sample_bytes >= 4;
}

static bool parse_shape(const char *text, npy_array *array)
{
    if (*text++ != '(')
        return false;
    for (array->rank = 0; isdigit((unsigned char)*text) && array->rank < NPY_MAX_RANK; array->rank++) {
        char *end;
        array->dims[array->rank] = strtoll(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    return *text == ')';
}

percept_status npy_parse(const percept_file *file, npy_array *array, percept_error *error)
{
    const uint8_t *bytes = file->bytes;
    *array = (npy_array){0};
    if (file->size < 12 || memcmp(bytes, "\x93NUMPY", VERSION_AT) != 0)
        return FAIL(error, PERCEPT_BAD_FILE, "it is not an NPY file, or is cut short");
    size_t start = LENGTH_AT + (bytes[VERSION_AT] == 1 ? 2 : 4), length = 0;
    for (size_t at = start; at > LENGTH_AT; at--)
        length = length << 8 | bytes[at - 1];
    char header[MAX_HEADER] = "";
    if (length < sizeof header && length <= file->size - start)
        memcpy(header, bytes + start, length);
    if (!parse_shape(value_of(header, "shape"), array))
        return FAIL(error, PERCEPT_BAD_FILE, "the NPY's header is damaged");
    if (!parse_type(value_of(header, "descr"), array))
        return FAIL(error, PERCEPT_BAD_FILE, "the NPY holds \"%.3s\"; save integers, float32 or float64",
                    value_of(header, "descr"));
    array->fortran_order = value_of(header, "fortran_order")[0] == 'T';
    array->data = (const char *)bytes + start + length;
    double needed = array->sample_bytes;
    for (int axis = 0; axis < array->rank; axis++)
        needed *= (double)array->dims[axis];
    if (needed > (double)(file->size - start - length))
        return FAIL(error, PERCEPT_BAD_FILE, "the NPY is cut short: its shape needs %.0f bytes", needed);
    return PERCEPT_OK;
}

/* In bytes, from one index of an axis to the next. */
static size_t stride_of(const npy_array *array, int axis)
{
    size_t stride = array->sample_bytes;
    for (int other = 0; other < array->rank; other++)
        stride *= (array->fortran_order ? other < axis : other > axis) ? (size_t)array->dims[other] : 1;
    return stride;
}

/* Which axis of the array is which, or NO_AXIS. */
enum { NO_AXIS = -1 };
typedef struct {
    int rows, columns, channels;
} npy_axes;

static int64_t length_of(const npy_array *array, int axis)
{
    return axis == NO_AXIS ? 1 : array->dims[axis];
}

/* Passes over outer axes of length 1, since HxWx1 and 1xHxW are as common as HxW. False unless two or three are left.
 */
static bool find_axes(const npy_array *array, npy_axes *axes)
{
    enum { MAX_CHANNELS = 6 };
    int first = 0, last = array->rank - 1;
    while (last - first > 1 && (array->dims[first] == 1 || array->dims[last] == 1))
        array->dims[last] == 1 ? last-- : first++;
    *axes = last - first != 2                  ? (npy_axes){first, last, NO_AXIS}
            : array->dims[last] > MAX_CHANNELS ? (npy_axes){first + 1, last, first}
                                               : (npy_axes){first, first + 1, last};
    return last - first == 1 || last - first == 2;
}

/* Into a picture that has its size and memory. */
static void copy_samples(const npy_array *array, npy_axes axes, raster *picture)
{
    char *sample = picture->samples;
    bool is_in_order = !array->fortran_order && (axes.channels == NO_AXIS || axes.channels > axes.columns);
    size_t down = stride_of(array, axes.rows), across = stride_of(array, axes.columns),
           deep = stride_of(array, axes.channels);
    if (is_in_order)
        memcpy(sample, array->data, raster_bytes(picture));
    for (int v = 0; !is_in_order && v < picture->height; v++) {
        for (int u = 0; u < picture->width; u++) {
            for (int c = 0; c < picture->channels; c++)
                sample = mempcpy(sample, array->data + v * down + u * across + c * deep, array->sample_bytes);
        }
    }
    if (array->big_endian)
        raster_swap_bytes(picture);
}

percept_status npy_decode(percept_job *job, const percept_file *file, raster *picture)
{
    npy_array array;
    npy_axes axes;
    TRY(npy_parse(file, &array, &job->error));
    if (!find_axes(&array, &axes) ||
        (axes.channels != NO_AXIS && array.dims[axes.channels] != 3 && array.dims[axes.channels] != 4))
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "the NPY has %d axes; expected height x width or, for a cloud, height x width x 3 or N x 3",
                        array.rank);
    picture->kind = array.kind;
    picture->sample_bytes = array.sample_bytes;
    picture->channels = (int)length_of(&array, axes.channels);
    TRY(raster_allocate(job, array.dims[axes.columns], array.dims[axes.rows], picture));
    copy_samples(&array, axes, picture);
    return PERCEPT_OK;
}

static bool is_point_length(int64_t length)
{
    return length == 3 || length == 4 || length == 6;
}

static bool has_negative(const raster *points)
{
    float value = 0;
    for (size_t i = 0; i < raster_bytes(points) / points->sample_bytes && !(value < 0); i++)
        raster_read(points, i, 1, &value);
    return value < 0;
}

percept_status npy_decode_points(percept_job *job, const percept_file *file, raster *points)
{
    enum { MIN_LIST = 16 };
    npy_array array;
    npy_axes axes;
    *points = (raster){"NPY", .channels = 0};
    if (npy_parse(file, &array, &(percept_error){0}) != PERCEPT_OK || !find_axes(&array, &axes) ||
        array.kind == SAMPLE_UNSIGNED)
        return PERCEPT_OK;
    int64_t rows = array.dims[axes.rows], columns = array.dims[axes.columns];
    if (axes.channels == NO_AXIS && is_point_length(columns) && (rows >= MIN_LIST || rows == 0))
        axes = (npy_axes){NO_AXIS, axes.rows, axes.columns};
    else if (axes.channels == NO_AXIS && rows == 3 && columns >= MIN_LIST)
        axes = (npy_axes){NO_AXIS, axes.columns, axes.rows};
    else if (length_of(&array, axes.channels) != 6)
        return PERCEPT_OK;
    TRY(points_check_count(job, (double)length_of(&array, axes.rows) * (double)array.dims[axes.columns]));
    *points = (raster){"NPY",
                       (int)array.dims[axes.columns],
                       (int)length_of(&array, axes.rows),
                       (int)array.dims[axes.channels],
                       array.kind,
                       .sample_bytes = array.sample_bytes};
    if (!(points->samples = job_alloc(job, raster_bytes(points), 1)))
        return job_failure(job);
    copy_samples(&array, axes, points);
    /* Three rows with no point left of the axis or above it are a strip of depth. */
    if (axes.rows == NO_AXIS && axes.channels < axes.columns && !has_negative(points)) {
        job_release(job, points->samples);
        points->samples = NULL;
    }
    return PERCEPT_OK;
}

percept_status npy_save_floats(const char *path, int rank, const int64_t *dims, const float *values,
                               percept_error *error)
{
    enum { HEADER = 246 }; /* with the 10 bytes before it, a multiple of 64 */
    char header[HEADER] = "{'descr': '<f4', 'fortran_order': False, 'shape': (";
    size_t count = 1;
    for (int axis = 0; axis < rank; axis++) {
        snprintf(header + strlen(header), sizeof header - strlen(header), "%lld,", (long long)dims[axis]);
        count *= dims[axis];
    }
    snprintf(header + strlen(header), sizeof header - strlen(header), ")}");
    FILE *file = fopen(path, "wbe");
    bool written = file && fprintf(file, "\x93NUMPY\1%c%c%c%-*s\n", 0, HEADER, 0, HEADER - 1, header) > 0 &&
                   fwrite(values, sizeof *values, count, file) == count;
    if ((file && fclose(file) != 0) || !written)
        return FAIL(error, PERCEPT_STORAGE, "cannot write %s: %m", path);
    return PERCEPT_OK;
}
