"""For Schemathesis. Random bytes are never a picture, and random names are never stored, so three requests in four
get real ones, and go further with the rest of their options."""

import zlib
from pathlib import Path

import schemathesis

FILES = {"image": "image.jpg", "depth": "depth.png", "mesh": "block.obj"}
DROPPED = ("model", "camera", "gripper", "max_age_ms", "robot_pose", "frame", "format", "size")


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.query:
        case.query.pop("deadline_ms", None)  # its 504 is what was asked for
        # libmicrohttpd itself refuses a URL of 128 KiB, and not with a problem document.
        case.query = {name: value[:8000] if isinstance(value, str) else value for name, value in case.query.items()}
    if zlib.crc32(repr((case.query, case.body)).encode()) % 4 == 0:
        return
    if "map" in (case.path_parameters or ()) and case.method != "DELETE":
        case.path_parameters["map"] = "site"
    content = case.operation.definition.raw.get("requestBody", {}).get("content", {})
    if parts := content.get("multipart/form-data", {}).get("schema", {}).get("properties"):
        case.media_type = "multipart/form-data"
        case.body = {name: Path(FILES[name]).read_bytes() for name in parts if name in FILES}
        query = {name: value for name, value in (case.query or {}).items() if not name.endswith(DROPPED)}
        query |= {"intrinsics": "66,66,40,30", "depth_scale": 0.001} if "depth" in parts else {}
        case.query = query | ({"object": "block"} if case.path == "/v1/poses" or "object" in query else {})
