"""Python values as a request's options, files and body."""

import io
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import IO, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ._model import Posed, to_json
from .geometry import quaternion_of


class HasArray(Protocol):
    def __array__(self) -> NDArray[Any]: ...


Path = str | os.PathLike[str]
File = Path | bytes | bytearray | memoryview | IO[bytes] | HasArray
Numbers = str | Sequence[float] | Sequence[Sequence[float]] | HasArray
PoseLike = Numbers | Posed
Chunk = bytes | memoryview

RAW_IMAGES = {
    (1, "|u1"): ["mono8"],
    (1, "<u2"): ["mono16"],
    (3, "|u1"): ["rgb8", "bgr8"],
    (4, "|u1"): ["rgba8", "bgra8"],
}
RAW_DEPTHS = {(1, "<u2"): ["16UC1", "mono16"], (1, "<f4"): ["32FC1"]}


def option_text(name: str, value: Any, pose_format: str | None = None) -> str:
    """Text is sent as it is."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, datetime):
        return str(to_json(value))
    array = value.as_matrix() if isinstance(value, Posed) else np.asarray(value)
    if array.shape == (4, 4):
        if pose_format:
            raise ValueError(f"{name}: with pose_format, give the controller's own list of numbers")
        array = np.concatenate([array[:3, 3], quaternion_of(array)])
    elif array.shape == (3, 3) and name == "intrinsics":
        if not np.array_equal(array[2], [0, 0, 1]):
            raise ValueError("intrinsics: the matrix's last row must be 0, 0, 1; is it transposed?")
        array = array[[0, 1, 0, 1], [0, 1, 2, 2]]
    if array.dtype.kind not in "iufU" or array.squeeze().ndim > 1:
        raise ValueError(f"{name}: expected a value or a flat list, not {value!r:.80}")
    return ",".join(map(str, array.ravel().tolist()))


def several(value: Any) -> Sequence[Any]:
    """The values of an option that may be repeated, which may be given one value or a list of them."""
    if isinstance(value, list | tuple) or np.ndim(value) > 0:
        is_one = len(value) == 0 or isinstance(value[0], int | float | np.number) or _is_matrix(value)
        return [value] if is_one else list(value)
    return [value]


def _is_matrix(value: Any) -> bool:
    return len(value) == 4 and all(np.shape(row) == (4,) for row in value)


def json_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(to_json(value), allow_nan=False)


def _array_of(name: str, file: Any) -> NDArray[Any]:
    # np.asarray would uncover what a masked array hides. Zero is "not measured", and "not selected".
    array = np.asarray(file.filled(0) if hasattr(file, "filled") else file)
    if array.dtype.kind not in "buif" or array.ndim < 2 or array.size == 0:
        raise TypeError(f"{name}: expected a path, bytes, or an array of two or more dimensions, not {file!r:.80}")
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<"))


def _npy(array: NDArray[Any]) -> list[Chunk]:
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    return [header.getvalue(), array.data.cast("B")]


def _png(array: NDArray[Any]) -> list[Chunk]:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(array).save(file, "PNG", compress_level=1)
    return [file.getvalue()]


def _raw(name: str, array: NDArray[Any], options: dict[str, Any]) -> list[Chunk]:
    """Sets the options that describe the pixels."""
    known = RAW_IMAGES if name == "image" else RAW_DEPTHS
    formats = known.get((int(np.prod(array.shape[2:])), array.dtype.str), [])
    size, chosen = f"{array.shape[1]},{array.shape[0]}", options[f"{name}_format"]
    if not formats or array.ndim > 3 or chosen not in (None, *formats):
        wanted = chosen or "HxW, HxWx3 or HxWx4 of uint8, or HxW of uint16"
        raise ValueError(f"{name}: an array of {array.dtype} with shape {array.shape} is not {wanted}")
    if option_text(name, size if options[f"{name}_size"] is None else options[f"{name}_size"]) != size:
        raise ValueError(f"{name}: every array must have the one size, which is {name}_size if you give that")
    options |= {f"{name}_format": chosen or formats[0], f"{name}_size": size}
    return [array.data.cast("B")]


def _is_encoded(file: Any) -> bool:
    return isinstance(file, str | os.PathLike | bytes | bytearray | memoryview) or hasattr(file, "read")


def _bytes_of(file: Any) -> bytes:
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            return opened.read()
    return bytes(file.read() if hasattr(file, "read") else file)


def file_parts(name: str, value: Any, options: dict[str, Any]) -> list[list[Chunk]]:
    """Arrays go uncompressed and uncopied. `options` has a key for every option of the route."""
    files = value if isinstance(value, list | tuple) else [value]
    if all(map(_is_encoded, files)):
        return [[_bytes_of(file)] for file in files]
    if name == "depth" and options.get("depth_format") is None:
        return [[_bytes_of(file)] if _is_encoded(file) else _npy(_array_of(name, file)) for file in files]
    if any(map(_is_encoded, files)):
        raise TypeError(f"{name}: give only arrays, or only files")
    arrays = [_array_of(name, file) for file in files]
    if f"{name}_format" in options:
        return [_raw(name, array, options) for array in arrays]
    return [_png(array) if name == "image" else _npy(array) for array in arrays]


class Body:
    """Chunks that can be gone through more than once, for a retry."""

    def __init__(self, content_type: str, size: int, chunks: Iterable[Chunk]) -> None:
        self.headers, self.chunks = {"Content-Type": content_type, "Content-Length": str(size)}, chunks


def form_body(fields: Iterable[tuple[str, str]], files: Iterable[tuple[str, list[Chunk]]]) -> Body:
    boundary = secrets.token_hex(16)
    heading = f'--{boundary}\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n'
    text = "".join(heading % (name, "") + value + "\r\n" for name, value in fields)
    chunks: list[Chunk] = []
    for name, content in files:
        chunks += [(text + heading % (name, f'; filename="{name}"')).encode(), *content]
        text = "\r\n"
    chunks.append(f"{text}--{boundary}--\r\n".encode())
    return Body(f"multipart/form-data; boundary={boundary}", sum(map(len, chunks)), chunks)


def json_body(value: Mapping[str, Any] | Any) -> Body:
    text = json_text(value).encode()
    return Body("application/json", len(text), [text])


class _FileChunks:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __iter__(self) -> Iterator[bytes]:
        with open(self.path, "rb") as file:
            yield from iter(lambda: file.read(1 << 20), b"")


def file_body(file: Any) -> Body:
    """A file on disk is streamed, since a backup may be larger than memory."""
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            return Body("application/octet-stream", opened.seek(0, os.SEEK_END), _FileChunks(file))
    content = _bytes_of(file)
    return Body("application/octet-stream", len(content), [content])
