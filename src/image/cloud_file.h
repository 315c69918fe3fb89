/* Point clouds from the files that hold them. */
#ifndef IMAGE_CLOUD_FILE_H
#define IMAGE_CLOUD_FILE_H

#include "image/stored_cloud.h"

/* Reads the files that can only be clouds: PCD, PLY, and NPY lists. Leaves `cloud` zero for any other. */
percept_status cloud_file_decode(percept_job *job, const percept_file *file, stored_cloud *cloud);

/* Whether a picture's channels are x, y and z, and not colours. */
bool raster_is_cloud(const raster *picture);
percept_status cloud_from_raster(percept_job *job, const raster *picture, stored_cloud *cloud);

/* For a file that comes with no name. It is depth if it can only be a cloud or, with `has_camera`, if it is a picture
 * of one deep channel. Reads no more than it must. */
percept_status file_holds_depth(percept_job *job, const percept_file *file, bool has_camera, bool *is_depth);

#endif
