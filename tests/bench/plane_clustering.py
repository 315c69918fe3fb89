"""The baseline for instance segmentation: remove the largest plane, and cluster what stands above it.

plane_clustering.py osd|hots FOLDER
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import open3d
from PIL import Image
from scipy import ndimage, sparse

from instance_models import f_measures
from percept_training.instance import frames

TOLERANCE = 0.01  # metres, from the plane and between neighbours
MIN_AREA = 200  # pixels


def segment(depth, focal):
    v, u = np.indices(depth.shape)
    points = np.dstack([(u - u.mean()) / focal, (v - v.mean()) / focal, np.ones(u.shape)]) * depth[..., None]
    open3d.utility.random.seed(0)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points[depth > 0][::40]))
    plane = cloud.segment_plane(TOLERANCE, 3, 500)[0]
    above = (depth > 0) & ((points @ plane[:3] + plane[3]) * np.sign(plane[3]) > TOLERANCE)
    index, links = np.arange(depth.size).reshape(depth.shape), []
    for a, b in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        near = above[a] & above[b] & (np.linalg.norm(points[a] - points[b], axis=2) < TOLERANCE)
        links.append([index[a][near], index[b][near]])
    ends = np.hstack(links)
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(depth.size,) * 2)
    clusters = sparse.csgraph.connected_components(graph, directed=False)[1].reshape(depth.shape)
    return np.where(np.bincount(clusters.ravel())[clusters] >= MIN_AREA, clusters + 1, 0)


def osd(folder):
    for frame in map(frames.read, frames.stems_in(folder, "test")):
        yield frames.inverted(frame.inverse_depth), frame.focal, frame.instances * (frame.inverse_depth > 0)


def hots(folder):
    for path in sorted(folder.glob("Depth/*.png")):
        classes = np.asarray(Image.open(folder / "SegmentationClass" / path.name))
        truth = np.zeros(classes.shape, int)
        for value in np.unique(classes[classes > 0]):
            regions = ndimage.label(classes == value, np.ones((3, 3)))[0]
            truth = np.where(regions, regions + truth.max(), truth)
        yield cv2.imread(str(path), cv2.IMREAD_UNCHANGED) / 1000, np.loadtxt(folder / "cam_K.txt")[0, 0], truth


if __name__ == "__main__":
    dataset = {"osd": osd, "hots": hots}[sys.argv[1]](Path(sys.argv[2]))
    overlap, boundary = np.mean([f_measures(truth, segment(depth, focal)) for depth, focal, truth in dataset], axis=0)
    print(f"overlap F {overlap:.3f}, boundary F {boundary:.3f}")
