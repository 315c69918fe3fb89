libservice_la_SOURCES += \
	%D%/calibration_fields.c %D%/calibration_fields.h %D%/calibration_file.c %D%/calibration_file.h \
	%D%/calibration_lens.c %D%/calibration_lens.h %D%/hand_eye.c %D%/hand_eye.h %D%/mounting.c %D%/mounting.h \
	%D%/session.c %D%/session.h %D%/tag_target.c %D%/tag_target.h %D%/yaml_json.c
