libstore_la_SOURCES += \
	%D%/bin_document.c %D%/bin_document.h %D%/taught_grasps.c %D%/taught_grasps.h \
	%D%/camera_document.c %D%/camera_document.h %D%/gripper_document.c %D%/gripper_document.h %D%/object_record.c %D%/object_record.h %D%/objects.c \
	%D%/objects.h \
	%D%/gallery.c %D%/gallery.h %D%/views.c %D%/views.h
