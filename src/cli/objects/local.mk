percept_SOURCES += \
	%D%/material_files.c %D%/material_files.h %D%/materials.c %D%/materials.h %D%/object.c \
	%D%/paint.c %D%/paint.h %D%/step.c %D%/step.h
