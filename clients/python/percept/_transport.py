"""HTTP: kept-alive connections, timeouts, and the retries that are safe."""

import contextlib
import json
import socket
import time
from collections.abc import Iterator
from typing import Any

import urllib3
from urllib3 import exceptions

from ._encoding import Body
from .errors import Problem, Timeout, Unreachable

# The daemon did nothing with such a request, and expects to be able to soon.
PASSING_CODES = ("busy", "out_of_memory", "shutting_down")
FIRST_PAUSE_S = 0.1
KEPT_CONNECTIONS = 16


def _unix_pool(path: str) -> urllib3.HTTPConnectionPool:
    class Connection(urllib3.connection.HTTPConnection):
        def _new_conn(self) -> socket.socket:
            opened = socket.socket(socket.AF_UNIX)
            opened.settimeout(self.timeout if isinstance(self.timeout, int | float) else None)
            try:
                opened.connect(path)
            except OSError as error:
                opened.close()
                raise exceptions.NewConnectionError(self, str(error)) from error
            return opened

    pool = urllib3.HTTPConnectionPool("localhost", maxsize=KEPT_CONNECTIONS)
    pool.ConnectionCls = Connection
    return pool


def _problem(reply: urllib3.HTTPResponse) -> Problem:
    try:
        document = json.loads(reply.data)
        return Problem(reply.status, document["code"], document["detail"])
    except (ValueError, KeyError, TypeError):
        return Problem(reply.status, "bad_reply", f"not an answer of perceptd: {reply.reason}, {reply.data[:200]!r}")


class Transport:
    """Redirects are not followed and proxy variables are not read, so frames and the token go only to `url`."""

    def __init__(self, url: str, token: str | None, ca_file: str | None, retries: int) -> None:
        self.url, self.retries, self.prefix = url, retries, ""
        if token and not token.strip().isprintable():
            raise ValueError("the token must be one line of text")
        self.headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        if url.startswith("unix:"):
            self.pool = _unix_pool(url.removeprefix("unix:"))
            return
        parts = urllib3.util.parse_url(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.host or parts.auth or parts.query:
            raise ValueError("the URL must look like http://localhost:8470, https://cell-7:8470 or unix:PATH")
        if ca_file and parts.scheme != "https":
            raise ValueError("ca_file needs an https URL")
        tls: dict[str, Any] = {"ca_certs": ca_file} if ca_file else {}
        kind = urllib3.HTTPSConnectionPool if parts.scheme == "https" else urllib3.HTTPConnectionPool
        self.pool = kind(parts.host, parts.port, maxsize=KEPT_CONNECTIONS, **tls)
        self.prefix = (parts.path or "").rstrip("/")

    @contextlib.contextmanager
    def failures(self, timeout: float) -> Iterator[None]:
        """Turns urllib3's exceptions into ours."""
        try:
            yield
        except exceptions.HTTPError as error:
            causes = (error, *error.args)
            is_late = any(isinstance(cause, TimeoutError | exceptions.TimeoutError) for cause in causes)
            if is_late and not isinstance(error, exceptions.NewConnectionError):
                raise Timeout(f"perceptd at {self.url} was silent for {timeout:g} s") from error
            raise Unreachable(f"perceptd at {self.url} cannot be reached: {error.__cause__ or error}") from error

    def send(
        self,
        method: str,
        target: str,
        headers: dict[str, str],
        body: Body | None,
        *,
        timeout: float,
        is_repeatable: bool,
        is_perishable: bool = False,
        is_streamed: bool = False,
    ) -> urllib3.HTTPResponse:
        """A repeatable request does no harm if it is done twice. A perishable one is worth nothing after a pause."""
        if self.prefix and not target.startswith(self.prefix + "/"):
            target = self.prefix + target
        give_up, attempt = time.monotonic() + timeout, 0
        while True:
            pause = FIRST_PAUSE_S * 2**attempt
            failure: Problem | Unreachable
            try:
                with self.failures(timeout):
                    reply: Any = self.pool.urlopen(
                        method,
                        target,
                        body=body and body.chunks,  # type: ignore[arg-type]
                        headers=self.headers | headers | (body.headers if body else {}),
                        retries=False,
                        redirect=False,
                        timeout=timeout,
                        preload_content=not is_streamed,
                    )
                    if reply.status < 300:
                        return reply  # type: ignore[no-any-return]
                    failure = _problem(reply)
                is_safe, asked = failure.code in PASSING_CODES, reply.headers.get("Retry-After", "")
                pause = float(asked) if asked.isdecimal() else pause
            except Unreachable as error:
                failure, cause = error, error.__cause__
                was_unsent = isinstance(cause, exceptions.NewConnectionError)
                is_safe = was_unsent or (is_repeatable and isinstance(cause, exceptions.ProtocolError))
            if not is_safe or is_perishable or attempt >= self.retries or time.monotonic() + pause >= give_up:
                raise failure
            time.sleep(pause)
            attempt += 1
