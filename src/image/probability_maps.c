#include "image/probability_maps.h"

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

percept_status probability_map_paint(percept_job *job, const probability_maps *probabilities, int index,
                                     label_picture *picture)
{
    const percept_box *area = &probabilities->area;
    const uint8_t *grid = probabilities->values + (size_t)index * probabilities->columns * probabilities->rows;
    uint8_t *levels = job_zeroed(job, probabilities->width, probabilities->height);
    float *blended = job_alloc(job, probabilities->columns, sizeof *blended);
    between *columns = between_cells_all(job, 0, area->width, probabilities->scale, probabilities->columns);
    if (!levels || !blended || !columns)
        return job_failure(job);
    for (int v = 0; v < area->height; v++) {
        between row = between_cells(v, probabilities->scale, probabilities->rows);
        const uint8_t *top = grid + (size_t)row.before * probabilities->columns,
                      *bottom = grid + (size_t)row.after * probabilities->columns;
        for (int i = 0; i < probabilities->columns; i++)
            blended[i] = (float)top[i] + row.share * (float)(bottom[i] - top[i]) + 0.49F;
        uint8_t *out = levels + (size_t)(area->v + v) * probabilities->width + area->u;
        for (const between *column = columns; column < columns + area->width; column++)
            *out++ =
                (uint8_t)(blended[column->before] + column->share * (blended[column->after] - blended[column->before]));
    }
    *picture = (label_picture){probabilities->width, probabilities->height, levels};
    return PERCEPT_OK;
}
