"""The node's parameters, which are read once."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor

from percept import ros

CHOICES = {
    "image_transport": ("raw", "compressed"),
    "depth_transport": ("raw", "compressedDepth", "points", "none"),
    "rectified": ros.RECTIFIED,
}


@dataclasses.dataclass
class Settings:
    url: str = "http://localhost:8470"
    token_file: str = ""  # and not the token, since any node can read a parameter
    ca_file: str = ""
    timeout: float = 10.0
    image_transport: str = "raw"
    depth_transport: str = "raw"
    rectified: str = "auto"
    depth_scale: float = 0.0
    camera: str = ""
    max_skew: float = 0.02
    max_frame_age: float = 0.0
    frame_timeout: float = 2.0
    robot_frame: str = ""
    wrist_frame: str = ""
    map: str = ""
    map_frame: str = "map"
    base_frame: str = "base_link"
    period: float = 0.5
    continuous: list[str] = dataclasses.field(default_factory=list)
    options: dict[str, list[str]] = dataclasses.field(default_factory=dict)  # for each task


def declare_settings(node: Any, tasks: Iterable[str]) -> Settings:
    def declare(name: str, default: object) -> Any:
        return node.declare_parameter(name, default, ParameterDescriptor(read_only=True)).value

    def declare_list(name: str) -> list[str]:
        return [item for item in declare(name, [""]) if item]  # an empty list would have no type

    plain = {
        f.name: declare(f.name, f.default) for f in dataclasses.fields(Settings) if f.default is not dataclasses.MISSING
    }
    for name, choices in CHOICES.items():
        if plain[name] not in choices:
            raise ValueError(f"{name} must be one of: {', '.join(choices)}")
    if min(plain["timeout"], plain["period"]) <= 0:
        raise ValueError("timeout and period must be above 0")
    options = {task: declare_list(f"options.{task}") for task in tasks}
    return Settings(**plain, continuous=declare_list("continuous"), options=options)
