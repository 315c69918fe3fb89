percept_SOURCES += \
	%D%/affordance.c %D%/collision.c %D%/crf.c %D%/vocabulary.c %D%/vocabulary_learning.c \
	%D%/vocabulary_learning.h
