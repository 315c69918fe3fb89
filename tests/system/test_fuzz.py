"""The targets of tests/fuzz, on seeded changes of sound inputs, and on inputs that once broke them."""

import os
import subprocess

import pytest

import fuzz_seeds
from daemon import BUILD, ROOT

# Sound seeds that must be accepted, and changes of each.
EXPECTED = {
    "options": (5, 4000),
    "csv": (2, 3000),
    "npy": (4, 2000),
    "pgm": (1, 5000),
    "raw": (2, 1000),
    "cloud": (7, 1500),
    "mesh": (22, 1000),
    "onnx": (250, 20),
    "model": (5, 150),
    "vocabulary": (1, 2000),
    "map": (1, 1000),
    "backup": (2, 300),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return fuzz_seeds.prepare(tmp_path_factory.mktemp("fuzz"))


@pytest.mark.parametrize("target", fuzz_seeds.TARGETS)
def test_changed_inputs_never_crash(folder, target):
    least, changes = EXPECTED[target]
    files = [*sorted(folder.glob(f"seeds/{target}/*")), *sorted(ROOT.glob(f"tests/fuzz/findings/{target}-*"))]
    command, environment = [BUILD / "tests/fuzz/replay", str(changes), *files], os.environ | {"PERCEPT_FUZZ": target}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) >= least
