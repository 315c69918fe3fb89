"""The daemon as a service, on a grasp request: a second core, its own cost, viewers, and the usual Python service."""

import contextlib
import functools
import json
import os
import socket
import subprocess
import sys
import time

import numpy as np

from daemon import ROOT, Client, Daemon
from graphs import Graph
from timing import in_turns, median_ms, on_cores, only_model, peak_mib, poster, print_table, spread
from traffic import HEALTH, Caller, Viewer, drive, message
from workloads import clutter_frame

SECONDS, ROBOTS, VIEWERS = 2, 4, 50
IDLE_S = 1


def throughput(port, request, others=()):
    return drive(port, [*(Caller(request) for _ in range(ROBOTS)), *others], SECONDS)


def first_request_ms(folder, cores, frame):
    with Daemon(folder / "new", wrapper=on_cores(cores)) as daemon:
        return median_ms(poster(daemon, "/v1/grasps", **frame), 1, warm_up=0)


def idle_request_ms(post):
    time.sleep(IDLE_S)
    return median_ms(post, 1, warm_up=0)


def second_core(folder, one, two, frame, request):
    posts = [poster(daemon, "/v1/grasps", **frame) for daemon in (one, two)]
    for label, measures in {
        "a lone request on two cores": [functools.partial(median_ms, post, 20) for post in posts],
        f"the same after {IDLE_S} s of idleness": [functools.partial(idle_request_ms, post) for post in posts],
        "the first request of a new daemon": [functools.partial(first_request_ms, folder, n, frame) for n in (1, 2)],
    }.items():
        slow, fast = in_turns(measures)
        yield label, f"{np.median(fast):.1f} ms, which is {spread(slow / fast, 'times')} as fast as on one core"
    slow, fast = in_turns([functools.partial(throughput, daemon.port, request) for daemon in (one, two)])
    yield "throughput on two cores", f"{np.median(fast):.0f} a second, {spread(fast / slow, 'times')} that on one"


def own_cost(one, two, request):
    caller, probe = Caller(request), Caller(HEALTH, 0.005)
    drive(one.port, [caller], 1)
    stages = [json.loads(body)["timing_ms"] for body in caller.bodies]
    work = [sum(ms for name, ms in each.items() if name not in ("total", "queue")) for each in stages]
    outside = np.median(1 - np.divide(work, caller.times_ms))
    yield "the share of a request's time that is neither decoding nor computing", f"{outside:.1%}"
    throughput(two.port, request, [probe])
    yield "the 99th percentile of `/healthz` under load", f"{np.percentile(probe.times_ms, 99):.1f} ms"

    def watched():
        viewers = [Viewer() for _ in range(VIEWERS)]
        rate = throughput(two.port, request, viewers)
        assert min(viewer.events for viewer in viewers) >= 0.85 * rate * SECONDS
        return rate

    alone, shown = in_turns([lambda: throughput(two.port, request), watched])
    yield f"throughput with {VIEWERS} viewers of the event stream, divided by that with none", spread(shown / alone)


@contextlib.contextmanager
def python_service(start, graph, processes):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [*on_cores(2), sys.executable, "-m", "uvicorn", "python_service:app", "--log-level=error"]
        command += [f"--fd={listener.fileno()}", f"--workers={processes}", f"--app-dir={ROOT / 'tests/bench'}"]
        settings = {"GRASP_RUNTIME": start.__name__, "GRASP_GRAPH": str(graph), "GRASP_COPIES": str(2 // processes)}
        with subprocess.Popen(command, pass_fds=[listener.fileno()], env=os.environ | settings) as process:
            try:
                yield process.pid, listener.getsockname()[1]
            finally:
                process.terminate()


def beside_python(folder, two, frame, request):
    """Python gets whichever of one process and two is faster in each round, and the memory of one."""
    graph = Graph("grasp-resnet")
    peers = {setting: name for name, settings in graph.settings().items() if name != "ncnn" for setting in settings}
    setting = graph.fastest(list(peers), 1)[0]
    with (
        python_service(*setting, 1) as (pid, single),
        python_service(*setting, 2) as (_, double),
        Daemon(folder / "lean", *only_model(folder, "grasp-resnet"), wrapper=on_cores(2)) as lean,
    ):
        for port in (single, double):
            poster(Client(f"http://127.0.0.1:{port}"), "/v1/grasps", **frame)()  # waits for it to start
            throughput(port, request)
        ports = (two.port, lean.port, single, double)
        rates = in_turns([functools.partial(throughput, port, request) for port in ports])
        theirs, their_mib = rates[2:].max(axis=0), peak_mib(pid)
        yield f"the Python service, with {peers[setting]}", f"{np.median(theirs):.0f} a second, in {their_mib:.0f} MiB"
        for label, daemon, ours in (("every default model", two, rates[0]), ("the grasp model alone", lean, rates[1])):
            mib = peak_mib(daemon.process.pid)
            memory = f"{mib:.0f} MiB, or {mib / their_mib:.2f} of its memory"
            yield f"ours with {label}", f"{spread(ours / theirs, 'times')} its throughput, in {memory}"


def service(folder, data):
    """A grasp request on a table, on one core and two, and beside FastAPI with the fastest peer."""
    frame = clutter_frame(data, "osd/test45")
    request = message("/v1/grasps", frame)
    with Daemon(folder / "one", wrapper=on_cores(1)) as one, Daemon(folder / "two", wrapper=on_cores(2)) as two:
        parts = (
            second_core(folder, one, two, frame, request),
            beside_python(folder, two, frame, request),
            own_cost(one, two, request),
        )
        print_table({"measurement": label, "result": result} for part in parts for label, result in part)
