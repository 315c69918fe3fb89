"""The units, and the daemon's side of systemd's protocols. The test plays the service manager."""

import itertools
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from daemon import BUILD, PATIENCE_S, ROOT, SAMPLES, Daemon, ok, run_program, wait_until
from raw_http import SPECK, start_post
from slow_models import write_model

UNIT = (ROOT / "systemd/perceptd.service.in").read_text()


@pytest.fixture
def manager(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listening:
        listening.bind(str(tmp_path / "n"))
        listening.settimeout(PATIENCE_S)
        yield listening


def analyze(*arguments):
    result = subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout


@pytest.mark.uninstrumented
def test_the_units_are_sound_and_hardened(tmp_path):
    service = tmp_path / "perceptd.service"
    service.write_text(UNIT.replace("@bindir@", str(BUILD)).replace("@sysconfdir@", str(ROOT / "etc")))
    (tmp_path / "perceptd.socket").write_text((ROOT / "systemd/perceptd.socket").read_text())
    assert analyze("verify", "--man=no", service, tmp_path / "perceptd.socket") == ""
    assert float(re.search(r"exposure level.*: ([\d.]+)", analyze("security", "--offline=true", service))[1]) <= 2.0


def calls_of(name):
    if not name.startswith("@"):
        return {name}
    listing = subprocess.run(["systemd-analyze", "syscall-filter", name], capture_output=True, text=True, check=True)
    return set().union(*map(calls_of, re.findall(r"^    (@?[\w-]+)$", listing.stdout, re.MULTILINE)))


@pytest.mark.uninstrumented
def test_every_task_keeps_within_the_hardening(tmp_path, sample, tiny_models):
    allowed = calls_of("@default")
    for denies, names in re.findall(r"^SystemCallFilter=(~?)(.*)", UNIT, re.MULTILINE):
        named = set().union(*map(calls_of, names.split()))
        allowed = allowed - named if denies else allowed | named
    trace, models = tmp_path / "trace", f"{ROOT / 'models'},{tiny_models}"
    with Daemon(tmp_path, "--models", models, wrapper=["strace", "-D", "-f", "-o", trace]) as daemon:
        ok(daemon.put("/v1/objects/block?unit=mm", data=(SAMPLES / "block.obj").read_bytes()), 201)
        ok(daemon.post_frame("/v1/picks", object="block", **sample))
        ok(daemon.put("/v1/maps/site?model=tiny"), 201)
        ok(daemon.post_frame("/v1/maps/site/keyframes", image=sample["image"]), 201)
        for route in ("segments?model=lmo", "collisions?model=cell", "maps/site/query"):
            ok(daemon.post_frame(f"/v1/{route}", image=sample["image"], include="overlay"))
        ok(daemon.put("/v1/maps/copy/file", data=daemon.get("/v1/maps/site/file").content), 201)
    text = trace.read_text()
    assert "state.db" in text
    # SQLite calls fchown only as root, which the service never is.
    assert set(re.findall(r"^\d+ +(\w+)\(", text, re.MULTILINE)) - allowed <= {"fchown"}
    assert not re.search(r"PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC", text)
    assert set(re.findall(r"socket\((\w+)", text)) <= {"AF_INET", "AF_INET6", "AF_UNIX"}


def test_readiness_reloading_and_stopping_are_told(tmp_path, manager, light_models):
    with Daemon(tmp_path, "--models", light_models, environment={"NOTIFY_SOCKET": manager.getsockname()}) as daemon:
        assert manager.recv(200).startswith(b"READY=1\n")
        ok(daemon.get("/readyz"))
        daemon.process.send_signal(signal.SIGHUP)
        assert [manager.recv(200).split()[0] for _ in range(2)] == [b"RELOADING=1", b"READY=1"]
    assert manager.recv(200) == b"STOPPING=1"


def test_the_reload_command_fails_when_the_reload_does(tmp_path, tiny_models, monkeypatch):
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))
    graph = shutil.copytree(tiny_models / "tiny", tmp_path / "models/tiny") / "model.onnx"
    sound = graph.read_bytes()
    with Daemon(tmp_path, "--models", tmp_path / "models") as daemon:
        for content, status in [(sound, 0), (sound[:50], 1), (sound, 0)]:
            graph.write_bytes(content)
            result = run_program("perceptd", "--reload", daemon.process.pid)
            assert (result.returncode, "model tiny is unavailable" in result.stderr) == (status, status == 1)
    assert "cannot reach" in run_program("perceptd", "--reload", daemon.process.pid).stderr


@pytest.mark.uninstrumented
def test_the_watchdog_is_fed_by_slow_work_but_not_by_stuck_work(tmp_path, manager):
    write_model(tmp_path / "models/slow", layers=3000)
    write_model(tmp_path / "models/stuck", layers=1, side=161)
    environment = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "600000"}
    with Daemon(tmp_path, "--models", tmp_path / "models", "--threads", 1, environment=environment) as daemon:
        messages = (manager.recv(200) for _ in itertools.count())
        with start_post(daemon, "model=slow"):
            assert list(itertools.islice(messages, 1, 9)) == [b"WATCHDOG=1"] * 8
        assert "no progress" not in daemon.log
        with start_post(daemon, "model=stuck"):
            wait_until(lambda: "a worker for grasp makes no progress" in daemon.log)
            ok(daemon.get("/healthz"))
        daemon.process.kill()


def activated(listening):
    """A wrapper that passes the socket as systemd does."""
    return ["bash", "-c", f'export LISTEN_PID=$$ LISTEN_FDS=1; exec "$@" 3<&{listening.fileno()}', "-"]


def test_socket_activation_serves_a_client_that_came_between_two_runs(tmp_path, light_models):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        for _ in range(2):
            with socket.create_connection(listening.getsockname(), PATIENCE_S) as early:
                early.sendall(b"POST /v1/grasps HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(SPECK) + SPECK)
                with Daemon(
                    tmp_path, "--models", light_models, wrapper=activated(listening), passed=[listening.fileno()]
                ) as daemon:
                    assert daemon.port == listening.getsockname()[1]
                    assert b" 200 " in early.recv(100)


def test_a_passed_socket_that_other_machines_can_reach_needs_a_token(tmp_path, light_models):
    with socket.create_server(("0.0.0.0", 0)) as listening:
        command = [*activated(listening), BUILD / "perceptd", "--models", light_models, "--state-dir", tmp_path]
        result = subprocess.run(command, pass_fds=[listening.fileno()], capture_output=True, timeout=PATIENCE_S)
    assert (result.returncode, b"needs a token" in result.stderr) == (2, True)


@pytest.mark.uninstrumented
def test_the_man_pages_and_the_sample_settings_name_every_flag():
    flags = re.findall(
        r"^  --([\w-]+)", subprocess.check_output([BUILD / "perceptd", "--help"], text=True), re.MULTILINE
    )
    pages = {}
    for path in (BUILD / "man/perceptd.8", BUILD / "man/percept.1", ROOT / "man/perceptd.conf.5"):
        shown = subprocess.run(["man", "--warnings", "--nh", "-l", path], capture_output=True, text=True)
        assert shown.stderr == ""
        pages[path.name] = shown.stdout
    assert all(f"--{flag}" in pages["perceptd.8"] for flag in flags)
    assert "percept calibrate hand-eye DIR" in pages["percept.1"]
    keys = re.findall(r"^#([\w-]+) = ", Path(ROOT / "etc/perceptd.conf").read_text(), re.MULTILINE)
    assert set(flags) - set(keys) == {"config", "check-config", "reload", "version"}
