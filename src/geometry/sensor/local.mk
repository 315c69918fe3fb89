libinternal_la_SOURCES += \
	%D%/align_cloud.c %D%/align_depth.c %D%/cloud_camera.c %D%/cloud_camera.h %D%/depth_view.c %D%/depth_view.h \
	%D%/project_cloud.c %D%/project_cloud.h %D%/reproject.c %D%/reproject.h
