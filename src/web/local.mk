embedded_files += \
	%D%/bin_outline.js %D%/cell.js %D%/charts.js %D%/client.js %D%/cloud.js %D%/curl.js %D%/dom.js %D%/forms.js \
	%D%/icon.svg %D%/index.html %D%/inspection.js %D%/live.js %D%/main.js %D%/map_view.js %D%/operations.js \
	%D%/picture.js %D%/pose_fields.js %D%/reference.js %D%/refusals.js %D%/replay.js %D%/result.js %D%/samples.js \
	%D%/setup.js %D%/solids.js %D%/step_bin.js %D%/step_calibration.js %D%/step_camera.js %D%/step_frame.js \
	%D%/step_gripper.js %D%/step_object.js %D%/step_trial.js %D%/stored.js %D%/storing.js %D%/style.css \
	%D%/teaching.js %D%/try.js %D%/viewer.js

samples = $(addprefix $(srcdir)/tests/samples/,block.obj table-camera.json table-depth.png table.jpg)
three_addons = generated/OrbitControls.js generated/PLYLoader.js
nodist_perceptd_SOURCES += generated/bundled.c
CLEANFILES += generated/bundled.c $(three_addons)

# The add-ons look for the library three folders up, and the daemon serves it beside them.
generated/bundled.c: src/server/embed.sh $(samples)
	$(AM_V_GEN)$(MKDIR_P) generated && for addon in controls/OrbitControls.js loaders/PLYLoader.js; do \
		sed 's,\.\./\.\./\.\./build/,./,' $(THREE_DIR)/examples/jsm/$$addon >generated/$${addon#*/} || exit; \
	done && $(SHELL) $(srcdir)/src/server/embed.sh bundled_files $(THREE_DIR)/build/three.module.js \
		$(three_addons) $(samples) >$@
