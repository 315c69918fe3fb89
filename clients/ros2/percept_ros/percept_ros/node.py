"""The node: a service for each task, the tasks that run by themselves, and its diagnostics."""

import contextlib
import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from percept_interfaces.msg import Status
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.executors import ExternalShutdownException, MultiThreadedExecutor
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray
from visualization_msgs.msg import MarkerArray

import percept

from . import markers
from .camera import Camera, Frame, Unavailable
from .settings import declare_settings
from .tasks import TASKS, Call, parse_options

# Services, continuous tasks and diagnostics may each block one. The others keep frames and tf coming.
THREADS = 5
DIAGNOSTICS_PERIOD_S = 1.0
FAILURES = (percept.Error, Unavailable, ValueError)


def code_of(error: Exception) -> str:
    if isinstance(error, percept.Problem | Unavailable):
        return error.code
    if isinstance(error, percept.Error):
        return "timeout" if isinstance(error, percept.Timeout) else "unreachable"
    return "bad_input"


class Bridge:
    def __init__(self, node: Any) -> None:
        self._node, self._settings = node, declare_settings(node, TASKS)
        settings = self._settings
        self._options = {name: parse_options(task.method, settings.options[name]) for name, task in TASKS.items()}
        runnable = [name for name, task in TASKS.items() if task.topic]
        if not set(settings.continuous) <= set(runnable):
            raise ValueError(f"continuous may list: {', '.join(runnable)}")
        token = Path(settings.token_file).read_text() if settings.token_file else None
        self._client = percept.Client(
            settings.url, token, timeout=settings.timeout, retries=1, ca_file=settings.ca_file
        )
        self._camera = Camera(node, self._client, settings)
        self._last_frame: Frame | None = None
        self._faults: dict[str, str] = {}  # of the daemon, the camera and each continuous task; empty if all is well

        self._publishers, services = {}, MutuallyExclusiveCallbackGroup()
        for name, task in TASKS.items():
            node.create_service(
                task.service, f"~/{name}", functools.partial(self._serve, name), callback_group=services
            )
            kinds = {
                "": task.topic,
                "/markers": task.has_markers and MarkerArray,
                "/detections_2d": task.has_regions and Detection2DArray,
            }
            self._publishers[name] = {
                end: node.create_publisher(k, f"~/{name}{end}", 1) for end, k in kinds.items() if k
            }
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
        node.create_timer(DIAGNOSTICS_PERIOD_S, self._diagnose, callback_group=MutuallyExclusiveCallbackGroup())
        if settings.continuous:
            node.create_timer(settings.period, self._run_continuous, callback_group=MutuallyExclusiveCallbackGroup())

    def _run(self, name: str, request: Any, take_frame: Callable[[], Frame]) -> Any:
        """A failure publishes no result, since an empty one would say that nothing is there."""
        task, publishers = TASKS[name], self._publishers[name]
        try:
            options = self._options[name] | parse_options(task.method, request.options)
            response = task.service.Response()
            call = Call(self._client, self._camera, self._settings, take_frame(), request, response, options)
            answer = task.run(call).to_dict()
            response.status = Status(answered=True, reason=answer.get("reason", ""), json=json.dumps(answer))
            published = call.published
        except FAILURES as error:
            status = Status(code=code_of(error), detail=getattr(error, "detail", str(error)))
            response = task.service.Response(status=status, **task.unanswered)
            published = {"/markers": markers.replacing(Header(), [])} if task.has_markers else {}
        for end, message in published.items():
            publishers[end].publish(message)
        return response

    def _serve(self, name: str, request: Any, _: Any) -> Any:
        response = self._run(name, request, self._camera.fresh_frame)
        if not response.status.answered:
            self._node.get_logger().warning(f"{name}: {response.status.detail}")
        return response

    def _run_continuous(self) -> None:
        frame = self._camera.newest
        if frame is None or frame is self._last_frame:
            return
        self._last_frame = frame
        for name in self._settings.continuous:
            self._note(name, self._run(name, TASKS[name].service.Request(), lambda: frame).status.detail)

    def _note(self, subject: str, fault: str) -> None:
        """Logs only when a fault begins or ends."""
        had_fault, self._faults[subject] = bool(self._faults.get(subject)), fault
        if fault and not had_fault:
            self._node.get_logger().error(f"{subject}: {fault}")
        elif had_fault and not fault:
            self._node.get_logger().info(f"{subject}: working again")

    def _diagnose(self) -> None:
        try:
            self._client.check_readiness(timeout=DIAGNOSTICS_PERIOD_S)
            self._note("daemon", "")
        except percept.Error as error:
            self._note("daemon", str(error))
        now, frame, settings = self._node.get_clock().now(), self._camera.newest, self._settings
        is_live = (
            frame and now.nanoseconds - frame.arrived_ns <= (settings.max_frame_age + settings.frame_timeout) * 1e9
        )
        self._note("camera", "" if is_live else "no frames are coming")
        statuses = [
            DiagnosticStatus(
                level=DiagnosticStatus.ERROR if fault else DiagnosticStatus.OK,
                name=f"{self._node.get_name()}: {subject}",
                message=fault or "ok",
                hardware_id=settings.url,
            )
            for subject, fault in self._faults.copy().items()
        ]
        self._diagnostics.publish(DiagnosticArray(header=Header(stamp=now.to_msg()), status=statuses))


def main() -> None:
    rclpy.init()
    try:
        node = rclpy.create_node("percept")
        Bridge(node)  # which the node's callbacks keep alive
        with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(node, MultiThreadedExecutor(THREADS))
    finally:
        rclpy.try_shutdown()
