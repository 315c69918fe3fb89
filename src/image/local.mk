libinternal_la_SOURCES += \
	%D%/cloud_file.c %D%/cloud_file.h %D%/colour.c %D%/depth.c %D%/jpeg.c %D%/jpeg.h %D%/labels.c %D%/labels.h \
	%D%/legend.c %D%/legend.h %D%/mask.c %D%/npy.c %D%/npy.h %D%/overlay.c %D%/overlay.h %D%/pcd.c %D%/pgm.c %D%/png.c \
	%D%/png_rows.c %D%/png_rows.h \
	%D%/probability_maps.c %D%/probability_maps.h %D%/raster.c %D%/raster.h %D%/raster_file.c %D%/raw.c \
	%D%/regions.c %D%/regions.h %D%/resample.c %D%/resample.h %D%/stored_cloud.h %D%/tiff.c
