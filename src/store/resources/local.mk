libstore_la_SOURCES += \
	%D%/camera_document.c %D%/camera_document.h %D%/gripper_document.c %D%/gripper_document.h %D%/object_record.c %D%/object_record.h %D%/objects.c \
	%D%/objects.h \
	%D%/gallery.c %D%/gallery.h %D%/views.c %D%/views.h
