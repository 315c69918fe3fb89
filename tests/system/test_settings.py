"""Flags, the configuration file and model folders."""

import json
import re
import shutil

import pytest

from daemon import ROOT, Daemon, ok, refused, run_program


def check(*flags):
    return run_program("perceptd", "--check-config", *flags)


def test_the_example_file_has_every_setting_and_is_sound():
    flags = set(re.findall(r"^  --(\S+)", run_program("perceptd", "--help").stdout, re.MULTILINE))
    example = ROOT / "etc/perceptd.conf"
    assert set(re.findall(r"^#([a-z-]+) =", example.read_text(), re.MULTILINE)) == flags - {
        "config",
        "check-config",
        "reload",
        "version",
    }
    assert check("--config", example).returncode == 0


@pytest.mark.parametrize("address", ["0.0.0.0:8470", "[::]:8470"])
def test_any_address_but_loopback_needs_a_token(address):
    result = check("--listen", address)
    assert result.returncode == 2
    assert "needs a token" in result.stderr
    assert check("--listen", address, "--token", "12345678").returncode == 0


@pytest.mark.parametrize(
    ("flags", "word"),
    [
        (["--listen", "8470"], "127.0.0.1:8470"),
        (["--listen", "127.0.0.1:70000"], "listen"),
        (["--threads", "0"], "threads"),
        (["--threads"], "needs a value"),
        (["--thread", "2"], "unknown"),
        (["stray"], "stray"),
        (["--token", ""], "token"),
        (["--allowed-origins", "*"], "allowed-origins"),
        (["--memory-budget-mib", "100", "--max-request-mib", "64"], "twice"),
        (["--config", "/absent.conf"], "/absent.conf"),
        (["--models", "/absent"], "/absent"),
        (["--models", ROOT / "models/grasp-resnet"], "is one model"),
        (["--default-models", "absent"], "absent"),
    ],
)
def test_bad_flags(flags, word):
    result = check(*flags)
    assert result.returncode == 2
    assert word in result.stderr


def test_a_file_as_windows_saves_it_with_flags_on_top(tmp_path):
    lines = [
        "# cell 7",
        "threads = 3  # of 4",
        '  kernels = "portable"',
        "",
        "default-models=grasp-double-attention",
        "listen = 127.0.0.1:1",
    ]
    (tmp_path / "conf").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    with Daemon(tmp_path, "--config", tmp_path / "conf") as daemon:
        listing = ok(daemon.get("/v1/models"))
        assert (listing["threads"], listing["kernels"]) == (3, "portable")
        assert [model["name"] for model in listing["models"] if model["default"] and model["task"] == "grasp"] == [
            "grasp-double-attention"
        ]
        assert daemon.port != 1


@pytest.mark.parametrize(
    "line",
    ["thread = 2", "threads = many", "threads", "queue-length = 2", "token = " + "x" * 5000],
    ids=lambda line: line[:16],
)
def test_a_bad_line_is_named_by_number(tmp_path, line):
    (tmp_path / "conf").write_text(f"queue-length = 1\n{line}\n")
    result = check("--config", tmp_path / "conf")
    assert result.returncode == 2
    assert "line 2" in result.stderr


def test_a_port_in_use(server, tmp_path):
    result = run_program("perceptd", "--listen", f"127.0.0.1:{server.port}", "--state-dir", tmp_path)
    assert result.returncode == 1
    assert "in use" in result.stderr


@pytest.mark.parametrize("damaged", ["model.onnx", "model.json"])
def test_a_damaged_default_is_reported_and_nothing_stands_in(tmp_path, sample, damaged):
    for name in ("grasp-resnet", "grasp-double-attention"):
        shutil.copytree(ROOT / "models" / name, tmp_path / "models" / name)
    path = tmp_path / "models/grasp-resnet" / damaged
    path.write_bytes(path.read_bytes()[:100])
    assert check("--models", tmp_path / "models").returncode == 2
    with Daemon(tmp_path, "--models", tmp_path / "models") as daemon:
        refused(daemon.grasps(**sample), 503)
        refused(daemon.get("/readyz"), 503, "/v1/models")
        assert damaged in ok(daemon.get("/v1/models"))["models"][1]["problem"]
        assert ok(daemon.grasps(**sample, model="grasp-double-attention"))["grasps"]


def test_a_users_own_model_is_the_default_when_it_is_alone(tmp_path, sample):
    shutil.copytree(ROOT / "models/grasp-double-attention", tmp_path / "models/mine")
    assert not json.loads((tmp_path / "models/mine/model.json").read_text()).get("default")
    with Daemon(tmp_path, "--models", tmp_path / "models") as daemon:
        assert ok(daemon.grasps(**sample))["model"] == "mine"
