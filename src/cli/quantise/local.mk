percept_SOURCES += %D%/calibrate_model.c %D%/loss.c %D%/loss.h %D%/network_inputs.c %D%/network_inputs.h
