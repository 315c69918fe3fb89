"""Maps of growing size, beside an exact FAISS search of one global descriptor a keyframe. It needs 6 GB of disk.

A map holds noisy copies of the descriptors of one real route, so every word of a query is a common one.
"""

import os
import subprocess
import time

import faiss
import numpy as np
from PIL import Image

import graphs
from daemon import BUILD, ROOT, Daemon, ok
from timing import median_ms, peak_mib, report

NEEDS_DATA = True
SIZES, QUERY_STEP, TOLERANCE = (1000, 10000, 100000), 4, 2
NOISE = 0.6  # as in fill_map.c
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


class GlobalSearch:
    """The same network's cells, averaged, centred and compared by cosine."""

    def __init__(self, folder, mapped):
        self.graph = graphs.shipped(folder, "place-dinov2", (1, 3, 196, 280), "value9")
        self.infer = graphs.on_onnx_runtime(self.graph)
        self.sources = np.array([self.describe(path) for path in mapped])

    def describe(self, path):
        colours = np.float32(Image.open(path).convert("RGB").resize((280, 196), Image.BOX)) / 255
        self.graph.input = np.ascontiguousarray(((colours - MEAN) / DEVIATION).transpose(2, 0, 1)[None])
        cells = self.infer().reshape(384, -1)
        return ((cells - cells.mean(axis=0)) / cells.std(axis=0)).mean(axis=1)

    def normalised(self, rows):
        centred = np.float32(rows - self.sources.mean(axis=0))
        return centred / np.linalg.norm(centred, axis=1, keepdims=True)

    def index(self, size):
        noise = np.random.default_rng(0).normal(0, NOISE / np.sqrt(280), (size, 384))
        index = faiss.IndexFlatIP(384)
        index.add(self.normalised(np.resize(self.sources, (size, 384)) + noise))
        return index


def forget(path):
    """Takes a file out of the page cache, as after a reboot."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def query(daemon, path, **options):
    """The index of the first candidate among the keyframes, and the time of each stage."""
    answer = ok(daemon.post_frame("/v1/maps/site/query", image=path.read_bytes(), **options))
    return int(answer["candidates"][0]["id"]) - 1, answer["timing_ms"]


def time_start_and_queries(folder, label, queries):
    began = time.perf_counter()
    with Daemon(folder, "--threads", 1, "--models", folder / "models") as daemon:
        ready = time.perf_counter() - began
        timings = [query(daemon, path)[1] for path in queries]
        print(f"{label}: ready after {ready:.1f} s, peak memory {peak_mib(daemon.process.pid):.0f} MiB")
    for stage in ("network", "search", "rerank", "verify"):
        report(f"  {stage}", [timing[stage] for timing in timings], "ms")


def compare(daemon, peer, index, queries):
    rows = []
    for path in queries:
        vector = peer.normalised(peer.describe(path)[None])
        theirs = median_ms(lambda vector=vector: index.search(vector, 1), 1)
        (verified, timing), (by_words, _) = query(daemon, path), query(daemon, path, method="words")
        firsts = np.array([index.search(vector, 1)[1].item(), by_words, verified]) % len(peer.sources)
        rows.append([theirs, timing["search"], timing["rerank"], *(abs(firsts - len(rows) * QUERY_STEP) <= TOLERANCE)])
    theirs, search, rerank, *right = np.array(rows).T
    recalls = (f"{name} {hits.mean():.0%}" for name, hits in zip(("FAISS", "words", "verified"), right, strict=True))
    print(f"{queries[0].parent.name}, recall@1 of {len(rows)}: {', '.join(recalls)}")
    report("  our search's speed over FAISS's", theirs / search, "x")
    report("  with verification", theirs / (search + rerank), "x")


def run(folder, data):
    faiss.omp_set_num_threads(1)
    route, model = data / "places/gardens_point", ROOT / "models/place-dinov2"
    mapped, day, night = (sorted((route / name).glob("*.jpg")) for name in ("day_right", "day_left", "night_right"))
    (folder / "models").mkdir()
    (folder / "models" / model.name).symlink_to(model)
    with Daemon(folder, "--models", folder / "models") as daemon:
        ok(daemon.put("/v1/maps/site"), 201)
    path = folder / "state/maps/site.db"
    for size in SIZES:
        subprocess.run([BUILD / "tests/bench/fill_map", model, path, str(size), *mapped], check=True)
        forget(path)
        for cache in ("cold", "warm"):
            time_start_and_queries(folder, f"{size} keyframes, {cache}", day[::QUERY_STEP])
    peer = GlobalSearch(folder, mapped)
    with Daemon(folder, "--threads", 1, "--models", folder / "models") as daemon:
        for queries in (day, night):
            compare(daemon, peer, peer.index(SIZES[-1]), queries[::QUERY_STEP])
