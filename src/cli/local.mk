percept_SOURCES += \
	%D%/cli.c %D%/cli.h %D%/client.c %D%/client.h %D%/main.c

include %D%/calibration/local.mk
include %D%/commands/local.mk
include %D%/datasets/local.mk
include %D%/eval/local.mk
include %D%/eval/place/local.mk
include %D%/objects/local.mk
include %D%/quantise/local.mk
include %D%/train/local.mk
