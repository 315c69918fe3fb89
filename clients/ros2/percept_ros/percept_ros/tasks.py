"""Each task: from a frame and a request to a response, and to what is published."""

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Iterable
from typing import Any

from geometry_msgs.msg import Pose, PoseArray, PoseWithCovarianceStamped
from percept_interfaces import srv
from vision_msgs.msg import Detection2DArray, Detection3DArray

import percept
from percept import models, ros

from . import markers, messages
from .camera import Camera, Frame
from .settings import Settings

# A request may not set these. Files would be read from the node's machine, and the rest describe its frame.
RESERVED = (
    *("self", "timeout", "map", "image", "depth", "mask", "camera", "intrinsics", "cropped", "frame", "robot_pose"),
    *("image_format", "image_size", "image_step", "depth_format", "depth_size", "depth_step", "depth_scale", "pose_of"),
    *("path", "pose_format"),
)


@dataclasses.dataclass
class Call:
    client: percept.Client
    camera: Camera
    settings: Settings
    frame: Frame
    request: Any
    response: Any
    options: dict[str, Any]
    published: dict[str, Any] = dataclasses.field(default_factory=dict)  # by the end of the topic's name

    @property
    def header(self) -> Any:
        return self.frame.header(self.settings.robot_frame)

    def with_depth(self) -> dict[str, Any]:
        if self.frame.depth is None:
            raise ValueError("this task needs depth, and depth_transport is none")
        return self.camera.arguments(self.frame, self.settings.robot_frame) | self.options

    def on_map(self) -> dict[str, Any]:
        if not self.settings.map:
            raise ValueError("the parameter `map` names no map")
        return self.camera.arguments(self.frame) | self.options

    def draw(self, drawn: list[Any]) -> None:
        self.published["/markers"] = markers.replacing(self.header, drawn)


def parse_options(method: str, items: Iterable[str]) -> dict[str, str]:
    known = [name for name in inspect.signature(getattr(percept.Client, method)).parameters if name not in RESERVED]
    options = {}
    for item in items:
        name, equals, options[name] = item.partition("=")
        if not equals or name not in known:
            raise ValueError(f"{item!r:.80} is not name=value with a name of: {', '.join(known)}")
    return options


def find_grasps(call: Call, method: str) -> models.Answer:
    answer: models.GraspAnswer | models.PickAnswer = getattr(call.client, method)(**call.with_depth())
    grasps = [messages.grasp(grasp) for grasp in answer.grasps]
    call.response.header, call.response.grasps = call.header, grasps
    call.published[""] = PoseArray(header=call.header, poses=[grasp.pose for grasp in grasps])
    call.draw(markers.of_grasps(grasps))
    return answer


def _give_detections(call: Call, regions: Iterable[tuple[str, models.Region]] | None, solids: list[Any]) -> None:
    pixels = call.frame.header()
    flat = [messages.detection_2d(pixels, index, *named) for index, named in enumerate(regions or ())]
    call.response.detections_2d = Detection2DArray(header=pixels, detections=flat)
    call.response.detections_3d = call.published[""] = Detection3DArray(header=call.header, detections=solids)
    if regions is not None:
        call.published["/detections_2d"] = call.response.detections_2d
    call.draw(markers.of_detections(solids, with_axes=regions is None))


def find_segments(call: Call) -> models.Answer:
    flat = call.frame.depth is None
    answer = call.client.segments(
        **(ros.image_arguments(call.frame.image) | call.options if flat else call.with_depth())
    )
    named = [(segment.object or segment.class_, segment) for segment in answer.segments]
    solids = [
        messages.detection_3d(
            call.header, index, [messages.hypothesis(name, found.score, messages.pose(found.as_matrix()))], found.size
        )
        for index, (name, found) in enumerate(named)
        if found.position is not None
    ]
    _give_detections(call, named, solids)
    return answer


def find_affordances(call: Call) -> models.Answer:
    answer = call.client.affordances(**call.with_depth())
    solids = [
        messages.detection_3d(
            call.header,
            index,
            [messages.hypothesis(part.affordance, part.score, Pose(position=messages.point(part.position)))],
        )
        for index, part in enumerate(answer.parts)
    ]
    _give_detections(call, [(part.affordance, part) for part in answer.parts], solids)
    return answer


def find_poses(call: Call) -> models.Answer:
    answer, solids = call.client.poses(**call.with_depth()), []
    for index, found in enumerate(answer.poses):
        options = [found, *found.alternatives] if found.ambiguous else [found]
        results = [messages.hypothesis(found.object, one.score, messages.pose(one.as_matrix())) for one in options]
        solids.append(messages.detection_3d(call.header, index, results))
    _give_detections(call, None, solids)
    return answer


def check_door(call: Call) -> models.Answer:
    answer = call.client.collisions(
        **ros.image_arguments(call.frame.image) | call.options | {"range": call.request.range}
    )
    assert isinstance(answer, models.DoorAnswer)
    call.response.header, call.response.verdict = call.frame.header(), answer.verdict
    call.response.clearance = math.nan if answer.clearance is None else answer.clearance
    return answer


def check_path(call: Call) -> models.Answer:
    path = call.request.path
    if not path.header.frame_id or len(path.poses) < 2:
        raise ValueError("the path needs a frame_id, and two or more poses")
    to_answer = call.camera.transform(call.header.frame_id, ros.frame_of(path), call.frame)
    poses = [to_answer @ ros.matrix_from(pose) for pose in path.poses]
    answer = call.client.collisions(**call.with_depth(), path=poses)
    assert isinstance(answer, models.PathAnswer)
    response = call.response
    response.header, response.verdict, response.free_until = call.header, answer.verdict, answer.free_until
    response.distance = math.nan if answer.distance is None else answer.distance
    response.contact = [] if answer.contact is None else [messages.point(answer.contact)]
    call.draw(markers.of_path([pose[:3, 3] for pose in poses], answer.verdict, response.contact))
    return answer


def add_keyframe(call: Call) -> models.Answer:
    arguments, settings = {"label": call.request.label or None} | call.on_map(), call.settings
    if settings.map_frame and "pose" not in arguments:
        arguments["pose"] = call.camera.transform(settings.map_frame, ros.frame_of(call.frame.image), call.frame)
    call.client.create_map(settings.map)
    answer = call.client.add_keyframe(settings.map, **arguments)
    call.response.id = answer.id
    return answer


def localize(call: Call) -> models.Answer:
    answer, settings = call.client.query(call.settings.map, **call.on_map()), call.settings
    if answer.pose:
        optical = ros.frame_of(call.frame.image)
        base = call.camera.transform(optical, settings.base_frame or optical, call.frame)
        header = call.frame.header(settings.map_frame or "map")
        call.published[""] = messages.base_pose(header, answer.pose.as_matrix(), answer.pose.covariance, base)
        call.response.has_pose, call.response.pose = True, call.published[""]
    if answer.match:
        call.response.keyframe, call.response.label = answer.match.id, answer.match.label or ""
    return answer


@dataclasses.dataclass
class Task:
    service: Any
    method: str  # of the client, whose options it takes
    run: Callable[[Call], models.Answer]
    topic: Any = None  # the type of ~/NAME. Only a task that has one can run on every frame
    has_markers: bool = True
    has_regions: bool = False
    unanswered: dict[str, object] = dataclasses.field(default_factory=dict)  # the response's fields after a failure


TASKS = {
    "grasps": Task(srv.FindGrasps, "grasps", functools.partial(find_grasps, method="grasps"), PoseArray),
    "picks": Task(srv.FindGrasps, "picks", functools.partial(find_grasps, method="picks"), PoseArray),
    "segments": Task(srv.FindObjects, "segments", find_segments, Detection3DArray, has_regions=True),
    "affordances": Task(srv.FindObjects, "affordances", find_affordances, Detection3DArray, has_regions=True),
    "poses": Task(srv.FindObjects, "poses", find_poses, Detection3DArray),
    "check_door": Task(
        srv.CheckDoor,
        "collisions",
        check_door,
        has_markers=False,
        unanswered={"verdict": "unknown", "clearance": math.nan},
    ),
    "check_path": Task(
        srv.CheckPath, "collisions", check_path, unanswered={"verdict": "unknown", "distance": math.nan}
    ),
    "add_keyframe": Task(srv.AddKeyframe, "add_keyframe", add_keyframe, has_markers=False),
    "localize": Task(srv.Localize, "query", localize, PoseWithCovarianceStamped, has_markers=False),
}
