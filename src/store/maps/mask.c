/* Where the robot sees itself, as a small PNG. */
#include "image/labels.h"
#include "store/maps/map.h"
#include "tasks/place/static_content.h"

percept_status map_encode_mask(percept_job *job, const percept_mask *mask, percept_file *png)
{
    int side = MAX(mask->width, mask->height), kept = MIN(side, THUMBNAIL_SIDE);
    label_picture picture = {(int)divide_up((int64_t)mask->width * kept, side),
                             (int)divide_up((int64_t)mask->height * kept, side), NULL};
    uint8_t *values = job_alloc(job, picture.width, picture.height), any = 0;
    if (!(picture.labels = values))
        return job_failure(job);
    mask_reduce(mask, picture.width, picture.height, values);
    for (int i = 0; i < picture.width * picture.height; i++)
        any |= values[i] *= UINT8_MAX;
    if (!any)
        return JOB_FAIL(job, PERCEPT_BAD_FILE,
                        "it hides the whole picture; make it black only where the robot sees itself");
    return label_png_encode(job, &picture, png);
}

static percept_status store_mask(sqlite3 *database, void *context, percept_error *error)
{
    const percept_file *png = context;
    sqlite3_stmt *insert;
    TRY(database_execute(database, "DELETE FROM mask", error));
    if (png->size == 0)
        return PERCEPT_OK;
    TRY(database_prepare(database, "INSERT INTO mask VALUES (?)", NULL, &insert, error));
    sqlite3_bind_blob64(insert, 1, png->bytes, png->size, SQLITE_STATIC);
    return database_finish(insert, error);
}

percept_status map_set_mask(place_map *map, percept_file png, percept_error *error)
{
    return map_write(map, png.size > 0 ? WRITE_ADDS : WRITE_DELETES, store_mask, &png, error);
}

percept_status map_mask_file(place_map *map, percept_job *job, percept_file *png)
{
    *png = (percept_file){0};
    return map->is_migrated ? map_read_blob(map, job, "SELECT png FROM mask", 0, png) : PERCEPT_OK;
}

percept_status map_mask(place_map *map, percept_job *job, percept_mask *mask)
{
    percept_file png;
    *mask = (percept_mask){0};
    TRY(map_mask_file(map, job, &png));
    percept_status status = png.size > 0 ? percept_mask_decode(job, &png, mask) : PERCEPT_OK;
    return status == PERCEPT_BAD_FILE ? JOB_FAIL(job, PERCEPT_STORAGE, "the map's mask is damaged; store it again")
                                      : status;
}
