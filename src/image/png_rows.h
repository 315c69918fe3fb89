#ifndef IMAGE_PNG_ROWS_H
#define IMAGE_PNG_ROWS_H

#include "image/raster.h"

/* Fills an allocated raster from a PNG that has no palette and no interlacing, and samples of 8 or 16 bits. It leaves
 * `is_read` false if the file is damaged or unusual, for libspng to deal with. */
percept_status png_read_rows(percept_job *job, const percept_file *file, raster *picture, bool *is_read);

#endif
