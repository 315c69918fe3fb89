"""What `make install` gives: the library through pkg-config, and programs that find their models."""

import os
import re
import subprocess

import pytest

from daemon import BUILD, SAMPLES, ok

pytestmark = pytest.mark.uninstrumented


def output_of(*command, **environment):
    return subprocess.run(command, env=os.environ | environment, check=True, capture_output=True, text=True).stdout


def test_the_c_example_gives_the_daemons_answer(server, sample, tmp_path):
    output_of("make", "-C", BUILD, "install", f"DESTDIR={tmp_path}")
    package = next(tmp_path.rglob("percept.pc"))
    ask = ["pkg-config", "--define-prefix", package]
    source = next(tmp_path.rglob("examples/grasps.c"))
    output_of(
        "cc", "-Wall", "-Werror", source, "-o", tmp_path / "example", *output_of(*ask, "--cflags", "--libs").split()
    )
    model, libraries = next(tmp_path.rglob("grasp-resnet")), package.parents[1]
    printed = output_of(tmp_path / "example", model, SAMPLES / "table.jpg", LD_LIBRARY_PATH=str(libraries))
    expected = ok(server.grasps(image=sample["image"]))["grasps"][0]["pixel"]["center"]
    assert [float(number) for number in re.findall(r"[\d.]+", printed)[:2]] == pytest.approx(expected, abs=0.06)
    exported = output_of("nm", "-D", "--defined-only", "--format=just-symbols", libraries / "libpercept.so").split()
    assert all(name.startswith("percept_") for name in exported)
