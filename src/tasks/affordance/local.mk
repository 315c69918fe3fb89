libinternal_la_SOURCES += \
	%D%/affordance.c %D%/crops.c %D%/crops.h %D%/features.c %D%/features.h %D%/field.c %D%/field.h %D%/forest.c \
	%D%/forest.h %D%/forest_learning.c %D%/labels.h %D%/lasso.c %D%/lasso.h %D%/learning.c %D%/learning.h \
	%D%/margin.c %D%/model.c %D%/model.h %D%/seeds.c %D%/shape.c %D%/sparse_crf.c %D%/sparse_crf.h \
	%D%/sparse_file.c %D%/tool_map.c %D%/tools.c %D%/tools.h %D%/tuning.h
