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
