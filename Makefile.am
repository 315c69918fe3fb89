ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE -DPERCEPT_DATA_DIR='"$(pkgdatadir)"' -DPERCEPT_HELPER_DIR='"$(pkglibexecdir)"' \
	-I$(srcdir)/include -I$(srcdir)/src -Igenerated \
	$(LIBRARY_CFLAGS) $(SQLITE_CFLAGS) $(SERVER_CFLAGS) $(CLI_CFLAGS) $(ASSIMP_CFLAGS) $(CMOCKA_CFLAGS)
# Callbacks have their signatures set by the libraries, so unused parameters are common.
AM_CFLAGS = -std=c11 -pthread -fno-math-errno -fno-semantic-interposition -Wall -Wextra -Wshadow -Wvla -Wformat=2 \
	-Wstrict-prototypes -Wno-unused-parameter -Wno-format-nonliteral $(WERROR)

# The library. The programs link it statically, since they also use what it does not export.

lib_LTLIBRARIES = libpercept.la
libpercept_la_SOURCES =
libpercept_la_LIBADD = libinternal.la
libpercept_la_LDFLAGS = -version-info 0:0:0 -export-symbols-regex '^percept_' -no-undefined
pkgconfig_DATA = percept.pc
perceptincludedir = $(includedir)/percept
perceptinclude_HEADERS = \
	include/percept/affordance.h include/percept/camera.h include/percept/collision.h include/percept/error.h \
	include/percept/frame.h include/percept/grasp.h include/percept/job.h include/percept/pick.h \
	include/percept/place.h include/percept/pose.h include/percept/segment.h

noinst_LTLIBRARIES = libinternal.la libstore.la libkernels_portable.la
libinternal_la_SOURCES = \
	src/core/arena.c src/core/arena.h src/core/arguments.c src/core/arguments.h src/core/budget.c \
	src/core/budget.h src/core/common.h src/core/digest.c src/core/digest.h src/core/error.c src/core/error.h \
	src/core/file.c src/core/file.h src/core/job.c src/core/job.h src/core/json.c src/core/json.h \
	src/core/json_write.c src/core/json_write.h src/core/key_table.c src/core/key_table.h src/core/log.c \
	src/core/log.h src/core/option.c src/core/option.h src/core/pool.c src/core/pool.h src/core/quad.h \
	src/core/statistics.c src/core/statistics.h src/core/text.c src/core/text.h \
	src/image/chances.c src/image/chances.h src/image/colour.c src/image/depth.c src/image/jpeg.c src/image/jpeg.h \
	src/image/labels.c src/image/labels.h src/image/npy.c src/image/npy.h src/image/overlay.c src/image/overlay.h \
	src/image/pgm.c src/image/png.c src/image/raster.c src/image/raster.h src/image/regions.c src/image/regions.h \
	src/image/resample.c src/image/resample.h src/image/tiff.c \
	src/geometry/camera.c src/geometry/camera.h src/geometry/cholesky.h src/geometry/cloud.c src/geometry/cloud.h \
	src/geometry/eigen.c src/geometry/eigen.h src/geometry/frame.c src/geometry/icp.c src/geometry/icp.h \
	src/geometry/kd_tree.c src/geometry/kd_tree.h src/geometry/mesh_file.c src/geometry/mesh_file.h \
	src/geometry/plane_sums.h src/geometry/pose.c src/geometry/pose.h src/geometry/render.c src/geometry/render.h \
	src/geometry/rigid.c src/geometry/rigid.h src/geometry/support.c src/geometry/support.h src/geometry/vector.h \
	src/nn/back_end.h src/nn/executor.c src/nn/graph.h src/nn/model.c src/nn/nn.h src/nn/node.c \
	src/nn/onnx_graph.c src/nn/onnx_tensor.c src/nn/placement.c src/nn/plan.c src/nn/plan.h src/nn/prepare.c \
	src/nn/runtime.c src/nn/runtime_library.c src/nn/runtime_library.h src/nn/tensor.c src/nn/tensor.h \
	src/nn/kernels/pack.c \
	src/nn/kernels/dispatch.c \
	src/nn/kernels/kernels.h \
	src/nn/ops/arithmetic.c src/nn/ops/assemble.c src/nn/ops/constants.c src/nn/ops/conv.c src/nn/ops/conv.h \
	src/nn/ops/conv_weights.c src/nn/ops/elementwise.c src/nn/ops/layout.c src/nn/ops/matmul.c \
	src/nn/ops/normalise.c src/nn/ops/operands.c src/nn/ops/ops.h src/nn/ops/reduce.c src/nn/ops/resize.c \
	src/nn/ops/sample.c src/nn/ops/table.c src/nn/ops/window.c src/nn/ops/winograd.c \
	src/tasks/depth_network.c src/tasks/depth_network.h src/tasks/manifest.c src/tasks/manifest.h \
	src/tasks/network.c src/tasks/network.h src/tasks/table_surface.c src/tasks/table_surface.h \
	src/tasks/affordance/affordance.c src/tasks/affordance/features.c src/tasks/affordance/features.h \
	src/tasks/affordance/field.c src/tasks/affordance/field.h src/tasks/affordance/forest.c \
	src/tasks/affordance/forest.h src/tasks/affordance/forest_learning.c src/tasks/affordance/lasso.c \
	src/tasks/affordance/lasso.h src/tasks/affordance/learning.c src/tasks/affordance/learning.h \
	src/tasks/affordance/margin.c src/tasks/affordance/model.c src/tasks/affordance/model.h \
	src/tasks/affordance/network.c src/tasks/affordance/sparse_crf.c src/tasks/affordance/sparse_crf.h \
	src/tasks/affordance/sparse_file.c \
	src/tasks/collision/classifier.c src/tasks/collision/clearance.c src/tasks/collision/collision.c \
	src/tasks/collision/draw.c src/tasks/collision/draw.h src/tasks/collision/evidence.c \
	src/tasks/collision/model.c src/tasks/collision/model.h src/tasks/collision/opening.c \
	src/tasks/collision/passage.h src/tasks/collision/quality.c src/tasks/collision/view.c \
	src/tasks/grasp/draw.c src/tasks/grasp/draw.h src/tasks/grasp/fingers.c src/tasks/grasp/grasp.c \
	src/tasks/grasp/maps.c src/tasks/grasp/metric.c src/tasks/grasp/rectangles.c src/tasks/grasp/relief.c \
	src/tasks/grasp/site.c src/tasks/grasp/site.h src/tasks/grasp/stages.h \
	src/tasks/pick/pick.c \
	src/tasks/place/agreement.c src/tasks/place/agreement.h src/tasks/place/describe.c src/tasks/place/draw.c \
	src/tasks/place/draw.h src/tasks/place/index.c src/tasks/place/index.h src/tasks/place/model.c \
	src/tasks/place/model.h src/tasks/place/search.c src/tasks/place/search.h src/tasks/place/verdict.c \
	src/tasks/place/vocabulary.c src/tasks/place/vocabulary.h \
	src/tasks/pose/bop_symmetries.c src/tasks/pose/bop_symmetries.h src/tasks/pose/choose.c src/tasks/pose/draw.c \
	src/tasks/pose/draw.h src/tasks/pose/fit.c src/tasks/pose/footing.c src/tasks/pose/judge.c \
	src/tasks/pose/mask.c src/tasks/pose/normals.c src/tasks/pose/object.c src/tasks/pose/object.h \
	src/tasks/pose/pairs.c src/tasks/pose/pairs.h src/tasks/pose/planes.c src/tasks/pose/pose.c \
	src/tasks/pose/principal.c src/tasks/pose/scene.c src/tasks/pose/scene.h src/tasks/pose/search.h \
	src/tasks/pose/surface.c src/tasks/pose/symmetry.c src/tasks/pose/trial.h \
	src/tasks/segment/crf.c src/tasks/segment/crf.h src/tasks/segment/draw.c src/tasks/segment/draw.h \
	src/tasks/segment/enlarge.c src/tasks/segment/lattice.c src/tasks/segment/lattice.h src/tasks/segment/model.c \
	src/tasks/segment/model.h src/tasks/segment/scores.c src/tasks/segment/scores.h src/tasks/segment/segment.c
nodist_libinternal_la_SOURCES = generated/onnx.pb-c.c
libinternal_la_LIBADD = libkernels_portable.la $(LIBRARY_LIBS) -lm

# One source, compiled for each instruction set. dispatch.c chooses among them at run time.
kernel_sources = \
	src/nn/kernels/lattice.c src/nn/kernels/lattice.h src/nn/kernels/multiply.c src/nn/kernels/rows.c \
	src/nn/kernels/simd.h src/nn/kernels/table.c src/nn/kernels/winograd_transforms.c
kernel_cflags = $(AM_CFLAGS) -ffp-contract=fast
libkernels_portable_la_SOURCES = $(kernel_sources)
libkernels_portable_la_CFLAGS = $(kernel_cflags)
if X86_64
noinst_LTLIBRARIES += libkernels_avx2.la libkernels_avx512.la
libinternal_la_LIBADD += libkernels_avx2.la libkernels_avx512.la
libkernels_avx2_la_SOURCES = $(kernel_sources)
libkernels_avx2_la_CFLAGS = $(kernel_cflags) -DKERNELS_AVX2 -mavx2 -mfma
libkernels_avx512_la_SOURCES = $(kernel_sources)
libkernels_avx512_la_CFLAGS = $(kernel_cflags) -DKERNELS_AVX512 -mavx512f -mfma
endif

libstore_la_SOURCES = \
	src/store/camera_document.c src/store/camera_document.h src/store/database.c src/store/database.h \
	src/store/gripper_document.c src/store/gripper_document.h src/store/keyframes.c src/store/map.c \
	src/store/map.h src/store/objects.c src/store/objects.h src/store/postings.c src/store/shelf.c \
	src/store/shelf.h src/store/state.c src/store/state.h src/store/thumbnail.c
libstore_la_LIBADD = $(SQLITE_LIBS)

# The programs.

bin_PROGRAMS = perceptd percept
perceptd_SOURCES = \
	src/server/access.c src/server/access.h src/server/answer.c src/server/answer.h src/server/catalogue.c \
	src/server/catalogue.h src/server/config.c src/server/config.h src/server/config_access.c \
	src/server/connection.h src/server/embedded.h src/server/exchange.c src/server/exchange.h src/server/history.c \
	src/server/history.h src/server/http.c src/server/http.h src/server/idlers.c src/server/idlers.h \
	src/server/lanes.c src/server/lanes.h src/server/linger.c src/server/linger.h src/server/listeners.c \
	src/server/listeners.h src/server/main.c src/server/metrics.c src/server/metrics.h src/server/multipart.c \
	src/server/multipart.h src/server/posted_frame.c src/server/posted_frame.h src/server/reload.c \
	src/server/reload.h src/server/reply.c src/server/reply.h src/server/request.c src/server/request.h \
	src/server/respond.c src/server/server.h src/server/spool.c src/server/spool.h src/server/upload.c \
	src/server/upload.h src/server/viewers.c src/server/viewers.h src/server/waiting.c src/server/watchdog.c \
	src/server/watchdog.h \
	src/server/routes/affordances.c src/server/routes/cameras.c src/server/routes/collisions.c \
	src/server/routes/documents.c src/server/routes/documents.h src/server/routes/findings.h \
	src/server/routes/grasps.c src/server/routes/grippers.c src/server/routes/keyframes.c src/server/routes/maps.c \
	src/server/routes/maps.h src/server/routes/objects.c src/server/routes/openapi.c src/server/routes/operating.c \
	src/server/routes/paging.c src/server/routes/picks.c src/server/routes/places.c src/server/routes/poses.c \
	src/server/routes/results.c src/server/routes/router.c src/server/routes/routes.h src/server/routes/segments.c \
	src/server/routes/web.c
nodist_perceptd_SOURCES = generated/embedded.c
perceptd_LDADD = libstore.la libinternal.la $(SERVER_LIBS)
percept_SOURCES = \
	src/cli/bench.c src/cli/bop.c src/cli/bop.h src/cli/calibrate_hand_eye.c src/cli/calibration_file.c \
	src/cli/calibration_file.h src/cli/camera.c src/cli/cli.c src/cli/cli.h src/cli/cornell.c src/cli/cornell.h \
	src/cli/csv.c src/cli/csv.h src/cli/eval_affordance.c src/cli/eval_collision.c src/cli/eval_grasp.c \
	src/cli/eval_place.c src/cli/eval_pose.c src/cli/eval_segment.c src/cli/graph_file.c src/cli/graph_file.h \
	src/cli/hand_eye.c src/cli/hand_eye.h src/cli/infer.c src/cli/label_tally.c src/cli/label_tally.h \
	src/cli/labelled.c src/cli/labelled.h src/cli/main.c src/cli/place_scores.c src/cli/place_scores.h \
	src/cli/plot.c src/cli/plot.h src/cli/pose_errors.c src/cli/pose_errors.h src/cli/pose_tally.c \
	src/cli/pose_tally.h src/cli/pull.c src/cli/reindex.c src/cli/tag_target.c src/cli/tag_target.h \
	src/cli/train_affordance.c src/cli/train_collision.c src/cli/train_vocabulary.c src/cli/tune_crf.c \
	src/cli/umd.c src/cli/umd.h src/cli/verdicts.c src/cli/verdicts.h src/cli/vocabulary_learning.c \
	src/cli/vocabulary_learning.h src/cli/walk.c src/cli/walk.h src/cli/weighted_f.c src/cli/weighted_f.h \
	src/cli/yaml_json.c
percept_LDADD = libstore.la libinternal.la $(CLI_LIBS)

pkglibexec_PROGRAMS = percept-mesh
percept_mesh_SOURCES = src/mesh/main.c src/mesh/ply.c src/mesh/ply.h
percept_mesh_LDADD = $(ASSIMP_LIBS)

BUILT_SOURCES = generated/onnx.pb-c.h
CLEANFILES = generated/onnx.pb-c.h generated/onnx.pb-c.c generated/embedded.c

generated/onnx.pb-c.h: $(ONNX_PROTO_DIR)/onnx.proto
	$(AM_V_GEN)$(MKDIR_P) generated && $(PROTOC_C) -I$(ONNX_PROTO_DIR) --c_out=generated onnx.proto
generated/onnx.pb-c.c: generated/onnx.pb-c.h ;

web_files = \
	src/web/charts.js src/web/client.js src/web/curl.js src/web/dom.js src/web/icon.svg src/web/index.html \
	src/web/live.js src/web/main.js src/web/operations.js src/web/reference.js src/web/result.js src/web/stored.js \
	src/web/style.css src/web/try.js
embedded_files = src/server/routes/schemas.json $(web_files)
generated/embedded.c: src/server/embed.sh $(embedded_files)
	$(AM_V_GEN)$(MKDIR_P) generated && (cd $(srcdir) && $(SHELL) src/server/embed.sh $(embedded_files)) >$@

# The models. In a build folder, the programs find them through a link beside themselves.

nobase_dist_pkgdata_DATA = \
	models/affordance-resnet/README.md models/affordance-resnet/model.json models/affordance-resnet/model.onnx \
	models/cell/README.md models/cell/model.json models/cell/model.onnx \
	models/grasp-double-attention/README.md models/grasp-double-attention/model.json \
	models/grasp-double-attention/model.onnx \
	models/grasp-resnet/README.md models/grasp-resnet/model.json models/grasp-resnet/model.onnx \
	models/lmo/README.md models/lmo/model.json models/lmo/model.onnx \
	models/place-dinov2/README.md models/place-dinov2/model.json models/place-dinov2/model.onnx \
	models/place-dinov2/vocabulary.bin \
	models/place-vgg16/README.md models/place-vgg16/model.json models/place-vgg16/model.onnx \
	models/place-vgg16/vocabulary.bin \
	models/sparse-crf/README.md models/sparse-crf/model.json models/sparse-crf/sparse-crf.bin

all-local:
	@test -e models || $(LN_S) $(srcdir)/models models
distclean-local:
	test ! -L models || rm models
	rm -rf peers with-*

# The manual, the service and its settings.

nobase_dist_doc_DATA = \
	README.md \
	CHANGELOG.md \
	LICENSE \
	docs/affordances.md docs/api.md docs/architecture.md docs/clients.md docs/collisions.md docs/executor.md \
	docs/grasps.md docs/performance.md docs/picks.md docs/places.md docs/poses.md docs/reliability.md \
	docs/replicas.md docs/running.md docs/segments.md docs/training.md \
	docs/figures/affordances-network.svg docs/figures/affordances-sparse-crf.svg docs/figures/collision.jpg \
	docs/figures/dashboard.png docs/figures/grasps.jpg docs/figures/place.jpg docs/figures/places-precision.svg \
	docs/figures/places-tolerance.svg \
	etc/haproxy.cfg etc/perceptd.conf \
	examples/client.py examples/grasps.c examples/realsense.py examples/ros2.py
man_MANS = man/percept.1 man/perceptd.8
dist_man_MANS = man/perceptd.conf.5
systemdunit_DATA = systemd/perceptd.service
dist_systemdunit_DATA = systemd/perceptd.socket
CLEANFILES += $(man_MANS) $(systemdunit_DATA)

man/percept.1: man/percept.1.in man/fill.sh percept
	$(AM_V_GEN)$(MKDIR_P) man && $(SHELL) $(srcdir)/man/fill.sh $(srcdir)/man/percept.1.in ./percept >$@
man/perceptd.8: man/perceptd.8.in man/fill.sh perceptd
	$(AM_V_GEN)$(MKDIR_P) man && $(SHELL) $(srcdir)/man/fill.sh $(srcdir)/man/perceptd.8.in ./perceptd >$@
systemd/perceptd.service: systemd/perceptd.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) systemd && \
	  sed 's|[@]bindir@|$(bindir)|; s|[@]sysconfdir@|$(sysconfdir)|' $(srcdir)/systemd/perceptd.service.in >$@

# An operator's own settings outlast both installing and uninstalling.
installed_conf = $(DESTDIR)$(sysconfdir)/perceptd.conf
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(sysconfdir)"
	test -e "$(installed_conf)" || $(INSTALL_DATA) $(srcdir)/etc/perceptd.conf "$(installed_conf)"
uninstall-local:
	if cmp -s $(srcdir)/etc/perceptd.conf "$(installed_conf)"; then rm "$(installed_conf)"; fi

EXTRA_DIST = quickstart debian man/fill.sh man/percept.1.in man/perceptd.8.in systemd/perceptd.service.in \
	pyproject.toml src/server/embed.sh $(embedded_files) models/training \
	$(srcdir)/tests/bench/*.py tests/bench/peers.txt tests/fuzz/run.py tests/fuzz/findings \
	tests/samples tests/stored tests/system tests/requirements.txt

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +

# `make check` runs these. The system tests need Python, and run through `./quickstart check`.
TESTS = tests/unit/test_affordance tests/unit/test_core tests/unit/test_geometry tests/unit/test_icp \
	tests/unit/test_kernels
check_PROGRAMS = $(TESTS)
LDADD = libinternal.la $(CMOCKA_LIBS)
EXTRA_DIST += tests/unit/unit.h

# The benchmarks need the Python tools that `./quickstart check` installs.
python = ORT_DISABLE_TELEMETRY=1 PERCEPT_BUILD=. PYTHONPATH=$(PEERS)$(srcdir)/tests/system:$(srcdir)/models/training \
	$(srcdir)/.venv/bin/python
bench_programs = tests/bench/fill_map tests/bench/icp tests/bench/peak
check_PROGRAMS += $(bench_programs)
tests_bench_fill_map_LDADD = libstore.la libinternal.la

peers/peers.txt: $(srcdir)/tests/bench/peers.txt
	rm -rf peers && $(python) -m pip install --quiet --no-deps --target peers -r $< && cp $< $@
bench: PEERS = $(abs_builddir)/peers:
bench: all $(bench_programs) peers/peers.txt
	OPENBLAS_NUM_THREADS=1 $(python) $(srcdir)/tests/bench/main.py $(BENCH)

# The long runs of docs/reliability.md. The system tests hold a short, seeded form of most.

fuzz_sources = tests/fuzz/requests.c tests/fuzz/stored.c tests/fuzz/targets.c tests/fuzz/targets.h \
	src/server/multipart.c
check_PROGRAMS += tests/fuzz/replay
tests_fuzz_replay_SOURCES = tests/fuzz/replay.c $(fuzz_sources)
tests_fuzz_replay_LDADD = libstore.la libinternal.la
EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = $(fuzz_sources)
tests_fuzz_fuzzer_LDADD = libstore.la libinternal.la
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer
check_LTLIBRARIES = tests/faults/inject.la
tests_faults_inject_la_SOURCES = tests/faults/inject.c
tests_faults_inject_la_LDFLAGS = -module -avoid-version -rpath /nowhere

# Each is a build of its own, in a folder of this one.
address_flags = -O2 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
with-libfuzzer/Makefile: flags = CC=clang CFLAGS="$(address_flags) -fsanitize=fuzzer-no-link -w"
with-asan/Makefile: flags = --enable-werror CFLAGS="$(address_flags)"
with-tsan/Makefile: flags = CFLAGS="-O2 -g1 -fsanitize=thread"
with-%/Makefile:
	$(MKDIR_P) $(@D) && cd $(@D) && $(abs_srcdir)/configure --quiet $(flags)
pytest = cd $(srcdir) && ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
	PERCEPT_BUILD=$(abs_builddir)/$(<D) .venv/bin/python -m pytest

check-asan: with-asan/Makefile
	$(MAKE) -C $(<D) check VERBOSE=1
	$(pytest) --numprocesses auto -m "not uninstrumented"
# Injected faults need an allocator of their own, and TSan cannot see ONNX Runtime's locks.
check-tsan: with-tsan/Makefile
	$(MAKE) -C $(<D) check VERBOSE=1
	$(pytest) --numprocesses auto -m "not uninstrumented" --ignore-glob "*/test_faults.py" \
		--ignore-glob "*/test_runtime.py"
faults: with-asan/Makefile
	$(MAKE) -C $(<D) check VERBOSE=1
	$(pytest) --numprocesses auto --long -rP tests/system/test_faults.py
floods: Makefile all
	$(pytest) --long -rP tests/system/test_floods.py
schema: Makefile all
	$(pytest) --long -rP tests/system/test_schema.py
fuzz: with-libfuzzer/Makefile all
	$(MAKE) -C $(<D) generated/onnx.pb-c.h && $(MAKE) -C $(<D) tests/fuzz/fuzzer
	$(python) -u $(srcdir)/tests/fuzz/run.py $(<D)/tests/fuzz/fuzzer $(FUZZ)
# Needs gcc-aarch64-linux-gnu, libc6-dev-arm64-cross, libcmocka-dev:arm64 and qemu-user.
check-arm: $(BUILT_SOURCES)
	aarch64-linux-gnu-gcc -O2 -Werror $(kernel_cflags) -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/src \
		-Igenerated -ffunction-sections -Wl,--gc-sections \
		$(srcdir)/src/nn/kernels/*.c $(srcdir)/src/nn/ops/winograd.c $(srcdir)/tests/unit/test_kernels.c \
		-lcmocka -lm -o test_kernels-aarch64
	qemu-aarch64 ./test_kernels-aarch64 && rm test_kernels-aarch64
.PHONY: bench check-arm check-asan check-tsan faults floods fuzz schema
