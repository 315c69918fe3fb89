libinternal_la_SOURCES += \
	%D%/bop_symmetries.c %D%/bop_symmetries.h %D%/draw.c %D%/draw.h %D%/hypothesis.h %D%/mask.c %D%/object.c \
	%D%/object.h %D%/pca.c %D%/pose.c %D%/ppf.c %D%/ppf.h %D%/refine.c %D%/sampling.c %D%/search.h \
	%D%/search_frame.c %D%/search_frame.h %D%/selection.c %D%/support_contact.c %D%/symmetry.c \
	%D%/tuning.h %D%/verify.c
