percept_SOURCES += %D%/calibrate_hand_eye.c %D%/camera.c %D%/target.c
