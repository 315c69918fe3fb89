"""Whole requests on one thread."""

import contextlib
import functools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from cloud_files import pcd, ply, points_of, shuffled
from daemon import BUILD, ROOT, Daemon, ok
from graphs import yardstick_ms
from percept_training.tabletop import Camera
from places import fill_map
from scenes import bar, rendered
from timing import in_turns, median_ms, on_cores, peak_mib, poster, print_table, spread
from workloads import MAP, PATH, ROOM, mesh_path, resized, store_objects, workloads

sys.path.append(str(ROOT / "clients/python"))
import percept

SMALL, USUAL, LARGE = 320, 640, 2024  # widths; the last has ten times the usual pixels
KEYFRAMES = 1000
WAYS = ("over HTTP", "by the Python client", "by libpercept")


@contextlib.contextmanager
def library(folder, data, pictures, **environment):
    """Gives its process's id, and a function from a task and a form to the time that libpercept takes over it."""
    command = [BUILD / "tests/bench/library", ROOT / "models", str(KEYFRAMES), *pictures]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=os.environ | environment, **pipes) as process:

        def milliseconds(task, form):
            files = {part: form.get(part) for part in ("image", "depth")}
            files[form.get("object")] = "object" in form and mesh_path(data, form["object"]).read_bytes()
            for name in filter(files.get, files):
                (folder / name).write_bytes(files[name])
            names = (name if files[name] else "-" for name in files)
            numbers = form.get("depth_scale", 0), *form.get("intrinsics", [0] * 4)
            print(task, *names, *numbers, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield process.pid, milliseconds


def time_form(daemon, client, library_ms, workload, form):
    """The median milliseconds of each way."""
    options = {"map": MAP} if workload.task == "query" else {"path": PATH} if workload.follows_path else {}
    post = poster(daemon, workload.route, **form)
    call = functools.partial(getattr(client, workload.task), **form, **options)
    in_library = functools.partial(library_ms, workload.task, form)
    post()
    in_library()
    measures = [functools.partial(median_ms, action, 1, warm_up=0) for action in (post, call)]
    return np.median(in_turns([*measures, in_library]), axis=1)


def time_workload(daemon, client, library_ms, workload):
    """Milliseconds by width, way and frame, and those of the yardstick, which runs between the frames."""
    times, yardsticks = [], [yardstick_ms()]
    for form in workload.forms:
        forms = (resized(form, width) for width in (SMALL, USUAL, LARGE))
        times.append([time_form(daemon, client, library_ms, workload, each) for each in forms])
        yardsticks.append(yardstick_ms())
    return np.transpose(times, (1, 2, 0)), np.median(yardsticks)


def request_mib(pid, library_ms, workload, width):
    """How far one request raises the peak of a program that gives its freed memory back, as the daemon does not."""
    request = functools.partial(library_ms, workload.task, resized(workload.forms[0], width))
    request()
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    before = peak_mib(pid)
    request()
    return peak_mib(pid) - before


def usual_row(workload, times, yardstick):
    shares = {way: spread(each / yardstick) for way, each in zip(WAYS, times[1], strict=True)}
    time = f"{np.median(times[1, 0]):.0f} ms"
    return {"request at 640x480": workload.label, "time over HTTP": time, **shares, "target": workload.target or ""}


def growth_row(program, workload, times, yardstick):
    small, large = (", ".join(f"{ms / yardstick:.2f}" for ms in np.median(times[size], axis=1)) for size in (0, 2))
    usual_mib, large_mib = (request_mib(*program, workload, width) for width in (USUAL, LARGE))
    return {
        "request": workload.label,
        "at 320x240, by HTTP, client and library": small,
        "at 2024x1518, likewise": large,
        "time for ten times the pixels": spread(times[2, 0] / times[1, 0], "times"),
        "memory for them": f"{large_mib / usual_mib:.1f} times, or {large_mib:.0f} MiB",
    }


def peak_with_every_task(folder, all_workloads):
    with Daemon(folder, wrapper=on_cores(2)) as daemon:
        for workload in 2 * all_workloads:
            for form in workload.forms:
                poster(daemon, workload.route, **form)()
        poster(daemon, "/v1/segments", model="lmo", image=all_workloads[0].forms[0]["image"])()
        return peak_mib(daemon.process.pid)


def tasks(folder, data):
    """Every task as a share of the yardstick, three ways and at three sizes, and their memory.

    A figure is the median over the frames, and its range is over them too.
    """
    all_workloads, pictures = workloads(data), sorted((data / ROOM / "map").glob("*.jpg"))
    with Daemon(folder) as daemon:
        store_objects(daemon, data, all_workloads)
        ok(daemon.put(f"/v1/maps/{MAP}"), 201)
    fill_map(folder, KEYFRAMES, pictures)
    with (
        library(folder, data, pictures) as (_, library_ms),
        Daemon(folder, "--threads", 1) as daemon,
        percept.Client(daemon.url) as client,
    ):
        timed = [(workload, *time_workload(daemon, client, library_ms, workload)) for workload in all_workloads]
    print(f"The yardstick took {spread([each[2] for each in timed], 'ms')}.\n")
    print_table(usual_row(*each) for each in timed)
    with library(folder, data, pictures[:8], MALLOC_MMAP_THRESHOLD_="16384", MALLOC_TRIM_THRESHOLD_="0") as program:
        print_table(growth_row(program, *each) for each in timed)
    peak = peak_with_every_task(folder, all_workloads)
    print(f"With every model loaded and used, on two cores, the daemon's memory peaked at {peak:.0f} MiB.\n")


def cloud(width, height):
    camera = Camera(width, height, 0.82 * width, tilt=0.3)
    image, depth = rendered(bar(), camera=camera, depth_noise=0.0002)
    return points_of(depth, camera.intrinsics), image


def clouds(folder, data):
    """Grasps from a cloud of 5 million points, beside one of 500,000."""
    scenes, roll = [cloud(817, 612), cloud(2584, 1936)], Rotation.from_euler("z", 0.3).as_matrix()
    forms = {
        "an organised PCD": pcd,
        "a shuffled PLY": lambda points, image: ply(*shuffled(points, image)),
        "a shuffled PLY whose points follow no pixels": lambda points, image: ply(*shuffled(points @ roll.T, image)),
    }

    def row(name):
        with Daemon(folder, "--threads", 1) as daemon:
            posts = [poster(daemon, "/v1/grasps", depth=forms[name](*scene)) for scene in scenes]
            small, large = in_turns([functools.partial(median_ms, post, 1) for post in posts])
            return {
                "5 million points as": name,
                "time": spread(large, "ms"),
                "divided by the time for 500,000": spread(large / small),
                "peak memory": f"{peak_mib(daemon.process.pid):.0f} MiB",
            }

    print_table(map(row, forms))
