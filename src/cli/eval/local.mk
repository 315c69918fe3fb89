percept_SOURCES += \
	%D%/affordance.c %D%/collision.c %D%/evaluator.c %D%/evaluator.h \
	%D%/grasp.c %D%/instance_scores.c %D%/instance_scores.h %D%/instances.c %D%/instances.h \
	%D%/label_tally.c %D%/label_tally.h %D%/place.c \
	%D%/place_scores.c %D%/place_scores.h %D%/plot.c %D%/plot.h %D%/pose.c %D%/pose_errors.c %D%/pose_errors.h \
	%D%/pose_examples.c %D%/pose_examples.h %D%/pose_recall.c %D%/pose_recall.h \
	%D%/pose_tally.c %D%/pose_tally.h %D%/segment.c %D%/tools.c %D%/weighted_f.c %D%/weighted_f.h
