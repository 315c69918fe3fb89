"""From a generated method's arguments to its request, and from the reply to what it returns."""

import dataclasses
import functools
import json
import re
import uuid
from typing import Any
from urllib.parse import urlencode

from . import _encoding as encoding
from ._model import Converter, Picture, converter, decode_picture
from ._transport import Transport
from .errors import Problem
from .models import Pending

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
PERISHABLE = ("stream", "deadline_ms", "max_age_ms")


@dataclasses.dataclass
class Route:
    method: str
    path: str
    reply: Any  # the type that the method returns
    files: tuple[str, ...] = ()
    repeated: tuple[str, ...] = ()  # options that are given once for each value
    json_options: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    is_task: bool = False

    @functools.cached_property
    def convert(self) -> Converter:
        return converter(self.reply)

    def read(self, status: int, content: bytes) -> Any:
        if self.reply is None:
            return None
        if self.reply is bytes:
            return content
        try:
            if self.reply is str:
                return content.decode()
            if self.reply == Picture:
                return decode_picture(content)
            return (Pending.from_dict if status == 202 else self.convert)(json.loads(content))
        except (ValueError, TypeError, OSError) as error:
            raise Problem(status, "bad_reply", f"not an answer of perceptd: {content[:200]!r}") from error


def header_argument(header: str) -> str:
    return header.lower().replace("-", "_")


def _checked_name(value: object) -> str:
    """With a slash or dots in it, a name would lead to another route."""
    if not isinstance(value, str | int) or not NAME.fullmatch(str(value)):
        raise Problem(400, "bad_request", f"the name {value!r:.80} does not match {NAME.pattern}")
    return str(value)


def _fields(route: Route, options: dict[str, Any]) -> list[tuple[str, str]]:
    fields = []
    for name, value in options.items():
        if value is None:
            continue
        if name in route.json_options:
            fields.append((name, encoding.json_text(value)))
            continue
        values = encoding.several(value) if name in route.repeated else [value]
        fields += [(name, encoding.option_text(name, item, options.get("pose_format"))) for item in values]
    return fields


class Caller:
    timeout: float
    _transport: Transport
    _headers: dict[str, str]

    def _call(self, route: Route, arguments: dict[str, Any]) -> Any:
        options = {name.removesuffix("_"): value for name, value in arguments.items() if name != "self"}
        timeout = options.pop("timeout")
        target = re.sub(r"\{(\w+)\}", lambda found: _checked_name(options.pop(found[1])), route.path)
        given = {header: options.pop(header_argument(header)) for header in route.headers}
        headers = self._headers | {header: value for header, value in given.items() if value is not None}
        if "Idempotency-Key" in given:
            headers.setdefault("Idempotency-Key", str(uuid.uuid4()))
        body = None
        if route.files:
            files = [(name, options.pop(name)) for name in route.files]
            parts = [
                (name, part)
                for name, value in files
                if value is not None
                for part in encoding.file_parts(name, value, options)
            ]
            fields = _fields(route, options)
            # In the query, `stream` takes its older frame's place even when the queue is full.
            query = [field for field in fields if field[0] == "stream"]
            body = encoding.form_body([field for field in fields if field[0] != "stream"], parts)
        else:
            if "body" in options:
                body = encoding.json_body(options.pop("body"))
            elif "file" in options:
                body = encoding.file_body(options.pop("file"))
            query = _fields(route, options)
        reply = self._transport.send(
            route.method,
            f"{target}?{urlencode(query)}" if query else target,
            headers,
            body,
            timeout=self.timeout if timeout is None else timeout,
            is_repeatable=route.method == "GET" or "Idempotency-Key" in headers or (route.is_task and not headers),
            is_perishable=any(options.get(name) is not None for name in PERISHABLE),
        )
        return route.read(reply.status, reply.data)
