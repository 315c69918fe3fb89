libinternal_la_SOURCES += \
	%D%/depth_network.c %D%/depth_network.h %D%/table_surface.c %D%/table_surface.h

include %D%/affordance/local.mk
include %D%/collision/local.mk
include %D%/grasp/local.mk
include %D%/pick/local.mk
include %D%/place/local.mk
include %D%/pose/local.mk
include %D%/segment/local.mk
