"""What a robot's program does: calibrate, look, post, move. Only `arm` would differ for a real one."""

import json
import subprocess
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import requests

from percept_training.arrays import Array
from percept_training.trial.arm import CAMERA, GRIPPER, Arm, Pose

NAME = "trial"


def _numbers(pose: Pose) -> str:
    return ",".join(f"{number:.7f}" for number in (*pose.position, *pose.quaternion))


def calibrate(arm: Arm, views: list[Pose], percept: Path, folder: Path) -> Any:
    """Photographs the target from each pose of the tool centre. Gives the camera with its mounting."""
    lines = []
    for index, view in enumerate(views):
        arm.jump_to(view)
        cv2.imwrite(str(folder / f"{index}.jpg"), arm.photograph_target())
        lines.append(f"{index}.jpg,{_numbers(arm.reported_pose)}\n")
    (folder / "poses.csv").write_text("".join(lines))
    (folder / "camera.json").write_text(json.dumps(CAMERA))
    flags: list[str | Path] = ["--camera", folder / "camera.json", "--parent", "tcp"]
    subprocess.run([percept, "calibrate", "hand-eye", folder, *flags], check=True)
    return json.loads((folder / "mounted-camera.json").read_text())


class Sight:
    def __init__(self, url: str, camera: Any) -> None:
        self._url, self._http = url, requests.Session()
        self._http.put(f"{url}/v1/cameras/{NAME}", json=camera, timeout=10).raise_for_status()
        self._http.put(f"{url}/v1/grippers/{NAME}", json=GRIPPER, timeout=10).raise_for_status()

    def first_grasp(self, image: Array | None, millimetres: Array, robot_pose: Pose) -> Any:
        """In the robot's frame, or None."""
        files = {"depth": cv2.imencode(".png", millimetres)[1].tobytes()}
        if image is not None:
            files["image"] = cv2.imencode(".jpg", image)[1].tobytes()
        options = {"camera": NAME, "gripper": NAME, "frame": "robot", "robot_pose": _numbers(robot_pose), "count": "1"}
        reply = self._http.post(f"{self._url}/v1/grasps", data=options, files=files, timeout=60)
        reply.raise_for_status()
        return next(iter(reply.json()["grasps"]), None)


def execute(arm: Arm, grasp: Any) -> None:
    pregrasp, target = Pose.from_json(grasp["pregrasp"]), Pose.from_json(grasp)
    arm.jump_to(pregrasp, grasp["opening"])
    arm.approach(target)
    arm.close()
    arm.carry_to(Pose(target.rotation, target.position + np.array([0, 0, 0.3])))
