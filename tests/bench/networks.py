"""The executor beside its peers."""

import functools
import itertools
import re
import time

import numpy as np

from daemon import ROOT, listed, run_program
from graphs import Graph
from timing import in_turns, median_ms, print_table, spread

NETWORKS = ("grasp-resnet", "objects", "affordance-resnet", "cell", "lmo", "place-dinov2")
PRODUCTS = ("66x256x256", "281x384x1536", "281x1536x384")
RUNS = 5


def our_ms(graph, threads, *flags):
    flags += ("--shape", listed(graph.shape), "--threads", threads, "--runs", RUNS)
    printed = run_program("percept", "bench", graph.source, *flags, *(("--layer", graph.layer) if graph.layer else ()))
    assert printed.returncode == 0, printed.stderr
    return float(re.match(r"median (\S+)", printed.stdout)[1])


def peer_ms(run, threads):
    milliseconds = median_ms(run, RUNS)
    time.sleep(0.2 * (threads - 1))  # its threads spin for a while, which would slow the next contender
    return milliseconds


def compare(graph, threads):
    peers = {name: graph.fastest(settings, threads)[1] for name, settings in graph.settings().items()}
    ranges = graph.folder / "calibration.json"
    measures = [functools.partial(our_ms, graph, threads, *(("--calibration", ranges) if ranges.exists() else ()))]
    measures += [functools.partial(peer_ms, run, threads) for run in peers.values()]
    ours, *theirs = in_turns(measures)
    return {
        "network": f"`{graph.folder.name}`, {graph.shape[3]}x{graph.shape[2]}",
        "threads": threads,
        "ours": f"{np.median(ours):.1f} ms" + ("" if ranges.exists() else ", in float32"),
        "ours in float32": f"{our_ms(graph, threads):.1f} ms",
        **{name: f"{np.median(times):.1f} ms" for name, times in zip(peers, theirs, strict=True)},
        "our speed divided by the fastest peer's": spread(np.min(theirs, axis=0) / ours),
    }


def networks(folder, data):
    """Each default network, beside each peer at its fastest setting."""
    pulled = (ROOT / "models/place-dinov2/model.safetensors").exists()
    graphs = [Graph(name) for name in NETWORKS if pulled or name != "place-dinov2"]
    for graph in graphs:
        graph.settings()
    print_table(compare(graph, threads) for graph in graphs for threads in (1, 2))


def kernels(folder, data):
    """The float32 matrix kernels, as a share of the core's measured peak."""
    lines = [line.split() for line in run_program("tests/bench/peak").stdout.splitlines()]
    rows = []
    for name, rounds in itertools.groupby(lines, lambda line: line[0]):
        peak, *speeds = np.array([line[1:] for line in rounds], float).T
        shares = {product: spread(speed / peak) for product, speed in zip(PRODUCTS, speeds, strict=True)}
        rows.append({"kernels": name, "peak in GFLOP/s": spread(peak), **shares})
    print_table(rows)
