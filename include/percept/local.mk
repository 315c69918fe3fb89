perceptincludedir = $(includedir)/percept
perceptinclude_HEADERS = \
	%D%/affordance.h %D%/bin.h %D%/camera.h %D%/collision.h %D%/error.h %D%/frame.h %D%/grasp.h %D%/job.h %D%/object.h \
	%D%/pick.h %D%/place.h %D%/pose.h %D%/recognition.h %D%/scene.h %D%/segment.h %D%/sensor.h \
	%D%/gripper.h %D%/path.h %D%/target.h
