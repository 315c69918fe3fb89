#include "tasks/place/draw.h"

#include "core/job.h"
#include "image/resample.h"

#include <string.h>

enum { PANEL_SIDE = 384, GAP = 8, JOINED = 10, MATCH_COLOUR = 0x00d060, UNMATCHED_COLOUR = 0xffb000 };

percept_status place_draw(percept_job *job, const percept_image *query, const percept_image *keyframe,
                          const percept_places *found, overlay *drawing)
{
    percept_image panels[2] = {0};
    TRY(image_reduce(job, query, PANEL_SIDE, &panels[0]));
    if (keyframe->rgb)
        TRY(image_reduce(job, keyframe, PANEL_SIDE, &panels[1]));
    const int left[] = {0, panels[0].width + GAP};
    int width = keyframe->rgb ? left[1] + panels[1].width : panels[0].width,
        height = MAX(panels[0].height, panels[1].height);
    uint8_t *rgb = job_zeroed(job, (size_t)width * height, 3);
    if (!rgb)
        return job_failure(job);
    for (int side = 0; side < 2; side++) {
        size_t row_bytes = (size_t)3 * panels[side].width;
        for (int v = 0; v < panels[side].height; v++)
            memcpy(rgb + ((size_t)v * width + left[side]) * 3, panels[side].rgb + v * row_bytes, row_bytes);
    }
    int count = keyframe->rgb ? found->agreeing_count : 0;
    TRY(overlay_start(job, &(percept_frame){.image = {width, height, .rgb = rgb}}, 3 * count, drawing));
    uint32_t colour = found->verdict == PERCEPT_PLACE_MATCHED ? MATCH_COLOUR : UNMATCHED_COLOUR;
    for (int i = 0; i < count; i++) {
        double ends[2][2];
        for (int side = 0; side < 2; side++) {
            const float *share = side ? found->agreeing[i].keyframe : found->agreeing[i].query;
            ends[side][0] = left[side] + (double)share[0] * panels[side].width - 0.5;
            ends[side][1] = (double)share[1] * panels[side].height - 0.5;
            overlay_add(drawing, ends[side], ends[side], 3.5, colour);
        }
        if (i % (count / JOINED + 1) == 0)
            overlay_add(drawing, ends[0], ends[1], 0.8, colour);
    }
    return PERCEPT_OK;
}
