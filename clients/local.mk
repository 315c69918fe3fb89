EXTRA_DIST += clients/python/LICENSE clients/python/generate.py clients/python/percept clients/python/pyproject.toml \
	clients/ros2

# Needs the Python tools that `./quickstart check` installs.
client: perceptd
	$(srcdir)/.venv/bin/python $(srcdir)/clients/python/generate.py ./perceptd
.PHONY: client
