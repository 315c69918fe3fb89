# The models. In a build folder, the programs find them through a link beside themselves.

nobase_dist_pkgdata_DATA = \
	models/affordance-resnet/README.md models/affordance-resnet/model.json models/affordance-resnet/model.onnx \
	models/affordance-resnet/calibration.json \
	models/cell/README.md models/cell/calibration.json models/cell/model.json models/cell/model.onnx \
	models/grasp-double-attention/README.md models/grasp-double-attention/model.json \
	models/grasp-double-attention/model.onnx \
	models/grasp-resnet/README.md models/grasp-resnet/model.json models/grasp-resnet/model.onnx \
	models/grasp-resnet/calibration.json \
	models/lmo/README.md models/lmo/model.json models/lmo/model.onnx models/lmo/calibration.json \
	models/objects/README.md models/objects/model.json models/objects/model.onnx models/objects/calibration.json \
	models/place-dinov2/README.md models/place-dinov2/model.json models/place-dinov2/model.onnx \
	models/place-dinov2/calibration.json models/place-dinov2/vocabulary.bin \
	models/place-vgg16/README.md models/place-vgg16/model.json models/place-vgg16/model.onnx \
	models/place-vgg16/vocabulary.bin \
	models/sparse-crf/README.md models/sparse-crf/model.json models/sparse-crf/sparse-crf.bin

all-local:
	@test -e models || $(LN_S) $(srcdir)/models models
distclean-local:
	test ! -L models || rm models
	rm -rf peers with-*
EXTRA_DIST += models/training
