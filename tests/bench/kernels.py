"""The matrix kernels, as a share of the core's measured FMA peak."""

import itertools

import numpy as np

from daemon import run_program
from timing import report

PRODUCTS = ("66x256x256", "281x384x1536", "281x1536x384")


def run(folder, data):
    rows = [line.split() for line in run_program("tests/bench/peak").stdout.splitlines()]
    for name, rounds in itertools.groupby(rows, lambda row: row[0]):
        peak, *speeds = np.array([row[1:] for row in rounds], float).T
        report(f"{name}: the peak", peak, "GF/s")
        for product, speed in zip(PRODUCTS, speeds, strict=True):
            report(f"  {product}", 100 * speed / peak, "%")
