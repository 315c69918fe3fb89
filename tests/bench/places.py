"""Place queries in maps of growing size.

A map holds noisy copies of the descriptors of one real route, so every word of a query is a common one.
"""

import os
import subprocess
import time

import faiss
import numpy as np
from PIL import Image

import runtimes
from daemon import BUILD, ROOT, Daemon, ok
from graphs import Graph, yardstick_ms
from timing import median_ms, only_model, peak_mib, poster, print_table, spread
from workloads import MAP, ROOM

MODEL, LARGE, QUERY_STEP, TOLERANCE = "place-dinov2", 100000, 4, 2
LENS = {"intrinsics": "525,525,320,240"}
NOISE = 0.6  # as in fill_map.c
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


class GlobalSearch:
    """The same network's cells, averaged, centred and compared by cosine."""

    def __init__(self, mapped):
        self.infer = runtimes.onnx_runtime(Graph(MODEL).float32(), 1)
        self.sources = np.array([self.describe(path) for path in mapped])

    def describe(self, path):
        colours = np.float32(Image.open(path).convert("RGB").resize((280, 196), Image.BOX)) / 255
        planes = np.ascontiguousarray(((colours - MEAN) / DEVIATION).transpose(2, 0, 1)[None])
        cells = self.infer(planes)[0].reshape(384, -1)
        return ((cells - cells.mean(axis=0)) / cells.std(axis=0)).mean(axis=1)

    def normalised(self, rows):
        centred = np.float32(rows - self.sources.mean(axis=0))
        return centred / np.linalg.norm(centred, axis=1, keepdims=True)

    def index(self, size):
        noise = np.random.default_rng(0).normal(0, NOISE / np.sqrt(280), (size, 384))
        index = faiss.IndexFlatIP(384)
        index.add(self.normalised(np.resize(self.sources, (size, 384)) + noise))
        return index


def map_path(folder):
    return folder / f"state/maps/{MAP}.db"


def fill_map(folder, size, pictures):
    command = [BUILD / "tests/bench/fill_map", ROOT / "models" / MODEL, map_path(folder), str(size), *pictures]
    subprocess.run(command, check=True)


def forget(path):
    """Takes a file out of the page cache, as after a reboot."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def query(daemon, path, **options):
    """The index of the first candidate among the keyframes, and the time of each stage."""
    answer = ok(daemon.post_frame(f"/v1/maps/{MAP}/query", image=path.read_bytes(), **options))
    return int(answer["candidates"][0]["id"]) - 1, answer["timing_ms"]


def size_row(folder, flags, label, queries, **options):
    """The first pass is with the map's file out of the page cache."""
    forget(map_path(folder))
    began = time.perf_counter()
    with Daemon(folder, *flags) as daemon:
        ready = time.perf_counter() - began
        posts = [poster(daemon, f"/v1/maps/{MAP}/query", image=path.read_bytes(), **options) for path in queries]
        cold, warm = ([median_ms(post, 1, warm_up=0) for post in posts] for _ in range(2))
        yardstick, answers = np.median([yardstick_ms() for _ in range(3)]), [post() for post in posts]
        stages = {
            stage: f"{np.median([answer['timing_ms'].get(stage, 0) for answer in answers]):.1f} ms"
            for stage in ("network", "search", "rerank", "verify")
        }
        return {
            "map": label,
            "time to start": f"{ready:.1f} s",
            "peak memory": f"{peak_mib(daemon.process.pid):.0f} MiB",
            **stages,
            "a whole query": f"{np.median(warm):.0f} ms",
            "cold": f"{np.median(cold):.0f} ms",
            "share of the yardstick": spread(np.divide(warm, yardstick)),
            "with a pose": f"{sum(answer['pose'] is not None for answer in answers)} of {len(answers)}",
        }


def compare(daemon, peer, index, queries):
    rows = []
    for path in queries:
        vector = peer.normalised(peer.describe(path)[None])
        theirs = median_ms(lambda vector=vector: index.search(vector, 1), 1)
        (verified, timing), (by_words, _) = query(daemon, path), query(daemon, path, method="words")
        firsts = np.array([index.search(vector, 1)[1].item(), by_words, verified]) % len(peer.sources)
        rows.append([theirs, timing["search"], timing["rerank"], *(abs(firsts - len(rows) * QUERY_STEP) <= TOLERANCE)])
    theirs, search, rerank, *right = np.array(rows).T
    return {
        "queries": queries[0].parent.name,
        "our search's speed divided by FAISS's": spread(theirs / search),
        "with ranking": spread(theirs / (search + rerank)),
        **{
            f"recall@1 of {name}": f"{hits.mean():.0%}"
            for name, hits in zip(("FAISS", "our search", "our answer"), right, strict=True)
        },
    }


def new_map(folder):
    """Gives the flags of a daemon to serve it."""
    flags = "--threads", 1, *only_model(folder, MODEL)
    with Daemon(folder, *flags) as daemon:
        ok(daemon.put(f"/v1/maps/{MAP}"), 201)
    return flags


def maps(folder, data):
    """Queries with a pose, in a real room that is mapped among noisy copies of another's keyframes."""
    flags, room = new_map(folder), data / ROOM
    lines = (room / "map/poses.txt").read_text().splitlines()
    with Daemon(folder, *flags) as daemon:
        for name, *pose in map(str.split, lines):
            image, depth = ((room / "map" / f"{name}{suffix}").read_bytes() for suffix in (".jpg", "_depth.png"))
            fields = {"image": image, "depth": depth, "depth_scale": 0.001, "pose": pose}
            ok(daemon.post_frame(f"/v1/maps/{MAP}/keyframes", **fields, **LENS), 201)

    def row(size):
        fill_map(folder, size, sorted((data / "rooms/fr1_desk_rpy/map").glob("*.jpg")))
        queries = sorted((room / "query").glob("*.jpg"))[::QUERY_STEP]
        return size_row(folder, flags, f"{size:,} keyframes", queries, **LENS)

    print_table(map(row, (1000, 10000)))


def large_map(folder, data):
    """A map of 100,000 keyframes, which needs 6 GB of disk, beside an exact FAISS search of one descriptor each."""
    faiss.omp_set_num_threads(1)
    flags, route = new_map(folder), data / "places/gardens_point"
    mapped, day, night = (sorted((route / name).glob("*.jpg")) for name in ("day_right", "day_left", "night_right"))
    fill_map(folder, LARGE, mapped)
    print_table([size_row(folder, flags, f"{LARGE:,} keyframes", day[::QUERY_STEP])])
    peer = GlobalSearch(mapped)
    with Daemon(folder, *flags) as daemon:
        print_table(compare(daemon, peer, peer.index(LARGE), queries[::QUERY_STEP]) for queries in (day, night))
