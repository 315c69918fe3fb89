/* What a PLY file's vertices hold, under the names that exporters give it. */
#include "core/ply.h"

#include <float.h>
#include <math.h>

enum { ROWS_PER_CHECK = 1 << 16 };

static bool find_all(const ply_element *element, const char *const *names, int count, int *places)
{
    for (int i = 0; i < count; i++) {
        if ((places[i] = ply_find_property(element, names[i])) < 0 || element->properties[places[i]].count_type.bytes)
            return false;
    }
    return true;
}

bool ply_find_colour(const ply_element *element, int channels[3])
{
    return find_all(element, (const char *[]){"red", "green", "blue"}, 3, channels) ||
           find_all(element, (const char *[]){"diffuse_red", "diffuse_green", "diffuse_blue"}, 3, channels) ||
           find_all(element, (const char *[]){"r", "g", "b"}, 3, channels);
}

/* White is 1 in real numbers, unless a channel is far above that. */
void ply_row_colour(const ply_element *element, const int channels[3], const ply_row *row, uint8_t colour[3])
{
    ply_type type = element->properties[channels[0]].type;
    double brightest = fmax(row->values[channels[0]], fmax(row->values[channels[1]], row->values[channels[2]]));
    double white = type.is_real && brightest < 2 ? 1 : type.bytes == 2 && !type.is_signed ? UINT16_MAX : UINT8_MAX;
    for (int i = 0; i < 3; i++) {
        double value = row->values[channels[i]];
        value += type.bytes == 1 && value < 0 ? 256 : 0; /* some exporters call an unsigned byte "char" */
        colour[i] = (uint8_t)fmin(fmax(value * UINT8_MAX / white + 0.5, 0), UINT8_MAX);
    }
}

static void copy_numbers(const ply_row *row, const int *places, int count, float *numbers)
{
    for (int i = 0; i < count; i++)
        numbers[i] = fabs(row->values[places[i]]) <= FLT_MAX ? (float)row->values[places[i]] : NAN;
}

percept_status ply_read_vertices(percept_job *job, const ply_file *file, ply_vertices *vertices)
{
    const ply_element *element = ply_find_element(file, "vertex");
    int axes[3], channels[3], uv[2];
    if (!element || !find_all(element, (const char *[]){"x", "y", "z"}, 3, axes))
        return JOB_FAIL(job, PERCEPT_BAD_FILE, "it has no element \"vertex\" with x, y and z");
    bool has_colour = ply_find_colour(element, channels);
    bool has_uv = file->texture_count > 0 && (find_all(element, (const char *[]){"texture_u", "texture_v"}, 2, uv) ||
                                              find_all(element, (const char *[]){"s", "t"}, 2, uv) ||
                                              find_all(element, (const char *[]){"u", "v"}, 2, uv));
    *vertices = (ply_vertices){element->count, job_alloc(job, element->count, sizeof *vertices->positions),
                               has_colour ? job_alloc(job, element->count, sizeof *vertices->colours) : NULL,
                               has_uv ? job_alloc(job, element->count, sizeof *vertices->uv) : NULL};
    if (!vertices->positions || (has_colour && !vertices->colours) || (has_uv && !vertices->uv))
        return job_failure(job);
    text_scanner cursor = element->rows;
    ply_row row;
    for (uint32_t i = 0; i < element->count; i++) {
        TRY(ply_next_row(file, element, &cursor, &row, &job->error));
        copy_numbers(&row, axes, 3, vertices->positions[i]);
        if (has_colour)
            ply_row_colour(element, channels, &row, vertices->colours[i]);
        if (has_uv)
            copy_numbers(&row, uv, 2, vertices->uv[i]);
        TRY(i % ROWS_PER_CHECK ? PERCEPT_OK : job_check(job));
    }
    return PERCEPT_OK;
}
