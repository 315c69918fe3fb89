# Parsers of text alone, which the tests also link.
csv_sources = %D%/arm_poses.c %D%/arm_poses.h %D%/csv.c %D%/csv.h %D%/verdict_rows.c %D%/verdict_rows.h
percept_SOURCES += $(csv_sources) \
	%D%/bop.c %D%/bop.h %D%/clutter.c %D%/clutter.h %D%/cornell.c %D%/cornell.h %D%/labelled.c %D%/labelled.h \
	%D%/rooms.c %D%/rooms.h %D%/umd.c %D%/umd.h %D%/verdicts.c %D%/verdicts.h %D%/walk.c %D%/walk.h
