#include "image/chances.h"

#include "core/job.h"

between between_cells(int pixel, double scale, int cells)
{
    double at = CLAMP((pixel + 0.5) * scale - 0.5, 0, cells - 1);
    return (between){(int)at, MIN((int)at + 1, cells - 1), (float)(at - (int)at)};
}

between *between_cells_all(percept_job *job, int first, int count, double scale, int cells)
{
    between *places = job_alloc(job, count, sizeof *places);
    for (int i = 0; places && i < count; i++)
        places[i] = between_cells(first + i, scale, cells);
    return places;
}

percept_status chances_paint(percept_job *job, const class_chances *chances, int index, label_picture *picture)
{
    const percept_box *area = &chances->area;
    const uint8_t *grid = chances->values + (size_t)index * chances->columns * chances->rows;
    uint8_t *levels = job_zeroed(job, chances->width, chances->height);
    float *blended = job_alloc(job, chances->columns, sizeof *blended);
    between *columns = between_cells_all(job, 0, area->width, chances->scale, chances->columns);
    if (!levels || !blended || !columns)
        return job_failure(job);
    for (int v = 0; v < area->height; v++) {
        between row = between_cells(v, chances->scale, chances->rows);
        const uint8_t *top = grid + (size_t)row.before * chances->columns,
                      *bottom = grid + (size_t)row.after * chances->columns;
        for (int i = 0; i < chances->columns; i++)
            blended[i] = (float)top[i] + row.share * (float)(bottom[i] - top[i]) + 0.49F;
        uint8_t *out = levels + (size_t)(area->v + v) * chances->width + area->u;
        for (const between *column = columns; column < columns + area->width; column++)
            *out++ =
                (uint8_t)(blended[column->before] + column->share * (blended[column->after] - blended[column->before]));
    }
    *picture = (label_picture){chances->width, chances->height, levels};
    return PERCEPT_OK;
}
