"""Made-up things to pick up, in metres: boxes, cans, bottles, cups, pebbles and toys."""

import numpy as np

from percept_training import meshes
from percept_training.arrays import Array, Random


def _size(rng: Random, least: float, most: float) -> float:
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def _box(rng: Random) -> Array:
    size = np.array([_size(rng, 0.008, 0.07), _size(rng, 0.015, 0.13), _size(rng, 0.035, 0.22)])
    return meshes.block(-size / 2, size / 2)


def _rod(rng: Random) -> Array:
    radius, length = _size(rng, 0.004, 0.042), _size(rng, 0.03, 0.2)
    return meshes.lathe([(radius, -length / 2), (radius, length / 2)], int(rng.choice([6, 24, 24, 24])))


def _pebble(rng: Random) -> Array:
    angles = np.linspace(0.1, np.pi - 0.1, 12)
    ball = meshes.lathe(list(zip(np.sin(angles), -np.cos(angles), strict=True)), 20)
    return np.asarray(ball * _size(rng, 0.012, 0.04) * np.exp(rng.normal(0, 0.35, 3) * (rng.random() < 0.8)))


def _bottle(rng: Random) -> Array:
    radius, length, shoulder = _size(rng, 0.014, 0.048), rng.uniform(0.06, 0.24), rng.uniform(0.5, 0.8)
    neck = radius * rng.uniform(0.25, 0.7)
    profile = [(radius, 0), (radius * rng.uniform(0.8, 1.1), shoulder), (neck, shoulder + 0.15), (neck, 1)]
    return np.asarray(meshes.lathe(profile, 24) * [1, min(rng.uniform(0.45, 1.5), 1), length])


def _cup(rng: Random) -> Array:
    radius, height, wall = _size(rng, 0.022, 0.07), rng.uniform(0.03, 0.11), rng.uniform(0.002, 0.008)
    foot = radius * rng.uniform(0.6, 1)
    return meshes.lathe([(foot, 0), (radius, height), (radius - wall, height), (foot - wall, wall)], 28)


def _toy(rng: Random) -> Array:
    """Each piece sticks out of one before it, often squarely."""
    pieces = [(_box, _rod, _pebble, _pebble)[rng.integers(4)](rng)]
    for _ in range(rng.integers(1, 5)):
        rotation = rng.normal(0, 2, 3) if rng.random() < 0.5 else np.eye(3)[rng.integers(3)] * np.pi / 2
        piece = meshes.moved(
            (_box, _rod, _pebble)[rng.integers(3)](rng) * rng.uniform(0.45, 0.9), meshes.rotation(rotation)
        )
        host = pieces[rng.integers(len(pieces))]
        pieces.append(piece + host[rng.integers(len(host))].mean(axis=0) - 0.7 * piece[rng.integers(len(piece)), 0])
    return np.concatenate(pieces)


def random_solid(rng: Random) -> Array:
    makers = (_box, _rod, _pebble, _bottle, _cup, _toy)
    return makers[rng.choice(len(makers), p=[0.24, 0.15, 0.08, 0.12, 0.08, 0.33])](rng)
