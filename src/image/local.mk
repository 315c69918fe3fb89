libinternal_la_SOURCES += \
	%D%/colour.c %D%/depth.c %D%/jpeg.c %D%/jpeg.h %D%/labels.c %D%/labels.h \
	%D%/npy.c %D%/npy.h %D%/overlay.c %D%/overlay.h %D%/pgm.c %D%/png.c %D%/probability_maps.c %D%/probability_maps.h \
	%D%/raster.c %D%/raster.h %D%/regions.c \
	%D%/regions.h %D%/resample.c %D%/resample.h %D%/tiff.c
