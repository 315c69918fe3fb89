"""The client: the generated method of each route, and what takes more than one request."""

import copy
import hashlib
import json
import os
import pathlib
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ParamSpec, TypeVar, cast
from urllib.parse import urlencode

import numpy as np

from . import models
from ._caller import Route
from ._encoding import Path
from ._model import Model, converter, to_json
from ._routes import Routes
from ._transport import Transport
from .errors import Problem, Timeout, Unreachable

P = ParamSpec("P")
Page = TypeVar("Page", bound=Model)
POLL_S = 0.02
HEARTBEAT_S = 10  # of the event stream


class Client(Routes):
    """Keeps its connections open from one request to the next. Threads may share it.

    Args:
        url: Such as http://localhost:8470, https://cell-7:8470 or unix:/run/perceptd/api.
        token: The daemon's token. The default is $PERCEPT_TOKEN.
        timeout: The seconds for which the daemon may be silent. Every method takes one of its own too.
        retries: How many more times a request is tried, where that is safe.
        ca_file: The certificate to trust, in place of the system's.
    """

    def __init__(
        self,
        url: str = "http://localhost:8470",
        token: str | None = None,
        *,
        timeout: float = 30,
        retries: int = 2,
        ca_file: Path | None = None,
    ) -> None:
        token = os.environ.get("PERCEPT_TOKEN") if token is None else token
        self.url, self.timeout, self._headers = url, timeout, {}
        self._transport = Transport(url, token, os.fspath(ca_file) if ca_file else None, retries)

    keyframes = Routes.add_keyframe  # by its route, as the tasks are named

    def close(self) -> None:
        self._transport.pool.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, task: Callable[P, models.Answer], /, *arguments: P.args, **options: P.kwargs) -> models.Pending:
        """Posts a task's frame without waiting for the answer, as in `client.submit(client.grasps, image=rgb)`."""
        twin = copy.copy(self)
        twin._headers = {"Prefer": "respond-async"}
        return cast(models.Pending, getattr(twin, task.__name__)(*arguments, **options))

    def wait(self, pending: models.Pending, *, timeout: float | None = None) -> models.Answer:
        """The answer to a frame that was submitted."""
        give_up = time.monotonic() + (self.timeout if timeout is None else timeout)
        while isinstance(result := self.get_result(pending.id, timeout=timeout), models.Pending):
            if time.monotonic() > give_up:
                raise Timeout(f"the result {pending.id} is still pending")
            time.sleep(POLL_S)
        return result

    def pages(self, page: Page) -> Iterator[Page]:
        """That page and those after it, as in `client.pages(client.list_keyframes("site"))`."""
        while True:
            yield page
            link = vars(page)["next"]
            # Results always have a next page, to poll.
            if link is None or (isinstance(page, models.ResultPage) and not page.results):
                return
            reply = self._transport.send("GET", link, {}, None, timeout=self.timeout, is_repeatable=True)
            page = Route("GET", link, type(page)).read(reply.status, reply.data)

    def download(self, link: str, path: Path, *, timeout: float | None = None) -> None:
        """Streams one of an answer's `links`, or a path such as /v1/backup, to a file that appears only when whole."""
        timeout = self.timeout if timeout is None else timeout
        partial = pathlib.Path(f"{os.fspath(path)}.{secrets.token_hex(4)}.part")
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.writelines(self._stream(link, timeout))
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def watch_results(
        self, *, task: str | None = None, after: str | None = None
    ) -> Iterator[models.Answer | models.FailedResult | None]:
        """Each result from the first iteration on, or after that id. None stands for some that were missed.

        It raises Unreachable when the daemon goes. To resume, give the last result's id as `after`.
        """
        query = urlencode({name: value for name, value in (("task", task), ("after", after)) if value is not None})
        convert, unread = converter(models.Answer | models.FailedResult), b""
        for chunk in self._stream(f"/v1/events?{query}", self.timeout + HEARTBEAT_S):
            *events, unread = (unread + chunk).split(b"\n\n")
            for event in events:
                fields = dict(line.partition(b": ")[::2] for line in event.splitlines())
                if b"data" in fields:
                    yield None if fields.get(b"event") == b"missed" else convert(json.loads(fields[b"data"]))
        raise Unreachable(f"perceptd at {self.url} ended the stream of results")

    def ensure_camera(self, camera: models.Camera | Mapping[str, Any], prefix: str = "camera") -> str:
        """Stores a camera unless it is there, and gives its name. That is a digest, so no other camera is replaced.

        A mounting that has since been added to it stays. One that contradicts the given one is refused.
        """
        document = to_json(camera)
        name = f"{prefix}-{hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:12]}"
        try:
            stored = self.get_camera(name).mounting
        except Problem as problem:
            if problem.code != "not_found":
                raise
            stored = self.put_camera(name, document).mounting
        given = models.Camera.from_dict(document).mounting
        if given and not (
            stored and stored.parent == given.parent and np.allclose(stored.as_matrix(), given.as_matrix(), atol=1e-5)
        ):
            raise Problem(409, "conflict", f"the mounting of the camera {name} was changed; delete that camera")
        return name

    def _stream(self, link: str, timeout: float) -> Iterator[bytes]:
        if not link.startswith("/"):
            raise ValueError(f"expected a path of the daemon, such as /v1/backup, not {link!r:.80}")
        reply = self._transport.send("GET", link, {}, None, timeout=timeout, is_repeatable=True, is_streamed=True)
        reply.enforce_content_length = True
        try:
            with self._transport.failures(timeout):
                yield from reply.stream()
        finally:
            reply.close()
            reply.release_conn()
