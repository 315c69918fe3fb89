libinternal_la_SOURCES += \
	%D%/epipolar.c %D%/epipolar.h %D%/p3p.c %D%/p3p.h %D%/pnp.c %D%/pnp.h
