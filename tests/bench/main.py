"""Measures perceptd beside its peers. Run it on a quiet machine with `make -C build bench BENCH="PART..."`.

Parts that need the public datasets are left out unless PERCEPT_TEST_DATA names their folder.
"""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from daemon import BUILD

PARTS = [
    "kernels",
    "networks",
    "tasks",
    "service",
    "growth",
    "clouds",
    "crf",
    "poses",
    "pose_requests",
    "places",
    "rooms",
    "teaching",
    "python_client",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    data, cores = os.environ.get("PERCEPT_TEST_DATA"), os.sched_getaffinity(0)
    for name in parser.parse_args().parts or PARTS:
        if name not in PARTS:
            parser.error(f"there is no part named {name}")
        part = importlib.import_module(name)
        print(f"\n== {name}: {part.__doc__.splitlines()[0]}", flush=True)
        if getattr(part, "NEEDS_DATA", False) and not data:
            print("left out: set PERCEPT_TEST_DATA")
            continue
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            part.run(Path(folder), data and Path(data))
        os.sched_setaffinity(0, cores)


if __name__ == "__main__":
    main()
