"""The usual Python service, for the benchmark: FastAPI, OpenCV and a peer runtime around the default grasp network.

It does less than perceptd: its table is one least-squares plane, it fits no gripper, and it keeps no results.
"""

import os
import queue
from typing import Annotated

import cv2
import numpy as np
from fastapi import FastAPI, Form, UploadFile

import runtimes

SIZE, MEAN, DEVIATION = (320, 240), np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])

cv2.setNumThreads(1)
idle = queue.SimpleQueue()  # copies of the network, each of which runs on one thread
for _ in range(int(os.environ["GRASP_COPIES"])):
    idle.put(getattr(runtimes, os.environ["GRASP_RUNTIME"])(os.environ["GRASP_GRAPH"], 1))
app = FastAPI()


def heights_above_table(metres):
    v, u = np.indices(metres.shape, np.float32)
    samples = np.stack([u, v, np.ones_like(u), metres])[:, ::10, ::10].reshape(4, -1)
    samples = samples[:, samples[3] > 0]
    a, b, c = np.linalg.lstsq(samples[:3].T, 1 / samples[3], rcond=None)[0]
    return np.where(metres > 0, 1 / (a * u + b * v + c) - metres, 0)


@app.post("/v1/grasps")
def grasps(
    image: UploadFile, depth: UploadFile, intrinsics: Annotated[str, Form()], depth_scale: Annotated[float, Form()]
):
    colours = cv2.imdecode(np.frombuffer(image.file.read(), np.uint8), cv2.IMREAD_COLOR_RGB)
    counts = cv2.imdecode(np.frombuffer(depth.file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    metres = cv2.resize(counts, SIZE, interpolation=cv2.INTER_NEAREST) * np.float32(depth_scale)
    small = cv2.resize(colours, SIZE, interpolation=cv2.INTER_AREA).transpose(2, 0, 1) / np.float32(255)
    planes = [*((small - MEAN[:, None, None]) / DEVIATION[:, None, None]), heights_above_table(metres), metres > 0]
    infer = idle.get()
    quality, angle, width = (output[0].copy() for output in infer(np.array([planes], np.float32))[:3])
    idle.put(infer)
    row, column = np.unravel_index(quality.argmax(), quality.shape[1:])
    u, v = (int(cell * counts.shape[1] / quality.shape[2]) for cell in (column, row))
    fx, fy, cx, cy = map(float, intrinsics.split(","))
    z, best = counts[v, u] * depth_scale, angle[:, row, column].argmax()
    grasp = {"quality": float(quality.max()), "position": [(u - cx) * z / fx, (v - cy) * z / fy, z]}
    return {"grasps": [grasp | {"angle": np.pi * best / len(angle), "width": float(np.exp(width[best, row, column]))}]}
