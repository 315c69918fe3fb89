/* Colour networks know dark things on a light table, so depth alone is shown to them as that. */
#include "tasks/grasp/stages.h"

#include <string.h>

enum { TABLE_SHADE = 225, SHADE_RANGE = 200 };
static const double HALF_DARK_HEIGHT = 0.012; /* metres */

static uint8_t shade_of(double height)
{
    return (uint8_t)(TABLE_SHADE - SHADE_RANGE * MAX(height, 0) / (MAX(height, 0) + HALF_DARK_HEIGHT));
}

percept_status grasp_height_image(percept_job *job, const height_map *map, percept_image *image)
{
    int width = map->how.width, height = map->how.height;
    uint8_t *rgb = job_alloc(job, (size_t)width * height, 3);
    if (!rgb)
        return job_failure(job);
    memset(rgb, TABLE_SHADE, (size_t)3 * width * height);
    *image = (percept_image){width, height, .rgb = rgb};
    for (size_t row = 0; row < (size_t)height; row++, rgb += (size_t)3 * width) {
        uint8_t before_hole = TABLE_SHADE;
        for (size_t column = 0, unfilled = 0; column < (size_t)width; column++) {
            vec3 point = map->points[row * width + column];
            if (point.z == 0)
                continue;
            /* A hole takes its lower side: inside an object that is the object, and in its shadow the table. */
            uint8_t shade = shade_of(height_above(&map->support.plane, point) - 2 * support_noise(&map->support));
            memset(rgb + 3 * unfilled, MAX(shade, before_hole), 3 * (column - unfilled));
            memset(rgb + 3 * column, shade, 3);
            before_hole = shade;
            unfilled = column + 1;
        }
    }
    return PERCEPT_OK;
}
