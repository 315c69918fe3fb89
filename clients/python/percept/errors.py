"""What a request raises. An argument that cannot be sent at all raises ValueError, TypeError or OSError."""


class Error(Exception):
    """The request has no answer."""


class Problem(Error):
    """The daemon refused the request, or failed. Act on `code`, and show `detail` to a person."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, code, detail)
        self.status, self.code, self.detail = status, code, detail

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.detail}"


class Unreachable(Error, ConnectionError):
    """The daemon is down, or the connection was lost. In that case a write may or may not have been made."""


class Timeout(Error, TimeoutError):
    """The daemon did not answer in time. A write may or may not have been made."""
