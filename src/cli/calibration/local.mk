percept_SOURCES += \
	%D%/calibrate_hand_eye.c %D%/calibration_file.c %D%/calibration_file.h %D%/camera.c %D%/hand_eye.c \
	%D%/hand_eye.h %D%/tag_target.c %D%/tag_target.h %D%/yaml_json.c
