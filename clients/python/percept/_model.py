"""The base of the generated models, and the way between them and JSON."""

import base64
import dataclasses
import functools
import io
import keyword
import types
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .geometry import Floats, matrix_of

Integers = NDArray[np.int64]
Matrix = Annotated[Floats, "square, and row by row in JSON"]
Picture = NDArray[Any]
Converter = Callable[[Any], Any]
M = TypeVar("M", bound="Model")


@dataclasses.dataclass(kw_only=True, eq=False)
class Model:
    """A JSON object. A field that is a Python keyword gains an underscore, as `class_` does."""

    is_abstract: ClassVar[bool] = False  # JSON of this schema is read as the subclass that it fits

    extra: dict[str, Any] = dataclasses.field(default_factory=dict, repr=False)
    """Fields that this client does not know, as from a newer daemon. They survive a `get` and a `put`."""

    @classmethod
    def from_dict(cls: type[M], json: Mapping[str, Any]) -> M:
        kind = _best_fit([cls, *_subclasses(cls)], json) if vars(cls).get("is_abstract") else cls
        extra, values = dict(json), {}
        for field in _fields(kind):
            value = extra.pop(field.key, None)
            values[field.name] = None if value is None else field.convert(value)
        return kind(extra=extra, **values)

    def to_dict(self) -> dict[str, Any]:
        json = {}
        for field in _fields(type(self)):
            value = getattr(self, field.name)
            if value is not None or field.is_required:
                json[field.key] = to_json(np.ravel(value) if field.convert is _square and value is not None else value)
        return json | self.extra

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()


class Posed:
    """A model with a `position` and an `orientation`. It can be given wherever a pose is asked for."""

    def as_matrix(self) -> Floats:
        """The 4x4 transform from the pose's own frame to the answer's."""
        fields = vars(self)
        if fields["position"] is None or fields["orientation"] is None:
            raise ValueError(f"this {type(self).__name__} has no pose")
        return matrix_of(fields["position"], fields["orientation"])


class Xyzw:
    """A quaternion that NumPy and SciPy read as x, y, z, w."""

    def __iter__(self) -> Iterator[float]:
        return (vars(self)[axis] for axis in "xyzw")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(list(self), dtype or float)


def decode_picture(file: bytes | None, name: str = "") -> Picture:
    from PIL import Image  # only here, since most programs never need it

    if file is None:
        raise ValueError(f"the answer has no {name}; ask for it with `include`")
    return np.array(Image.open(io.BytesIO(file)))


def to_json(value: Any) -> Any:
    if isinstance(value, Model):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime):
        return value.astimezone().isoformat()
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    return [to_json(item) for item in value] if isinstance(value, list | tuple) else value


class _Field(typing.NamedTuple):
    name: str
    key: str
    is_required: bool
    convert: Converter


def _find_fields(kind: type[Model]) -> list[_Field]:
    hints = typing.get_type_hints(kind, localns={}, include_extras=True)
    return [
        _Field(
            field.name,
            field.name[:-1] if keyword.iskeyword(field.name[:-1]) and field.name.endswith("_") else field.name,
            field.default is dataclasses.MISSING,
            converter(hints[field.name]),
        )
        for field in dataclasses.fields(kind)
        if field.name != "extra"
    ]


_fields: Callable[[Any], list[_Field]] = functools.cache(_find_fields)


def _subclasses(kind: type[M]) -> list[type[M]]:
    return [found for child in kind.__subclasses__() for found in (child, *_subclasses(child))]


def _best_fit(kinds: Sequence[type[M]], json: Mapping[str, Any]) -> type[M]:
    """The first of those that lack the fewest required fields, and then know the most."""

    def misfit(kind: type[M]) -> tuple[int, int]:
        fields = _fields(kind)
        return sum(f.is_required and f.key not in json for f in fields), -sum(f.key in json for f in fields)

    return min(kinds, key=misfit)


def _square(numbers: list[float]) -> Floats:
    return np.array(numbers, float).reshape(-1, round(len(numbers) ** 0.5))


def _is_model(hint: Any) -> bool:
    return typing.get_origin(hint) is None and isinstance(hint, type) and issubclass(hint, Model)


def converter(hint: Any) -> Converter:
    """A function from JSON to the type."""
    plain: dict[Any, Converter] = {
        Floats: functools.partial(np.array, dtype=np.float64),
        Integers: functools.partial(np.array, dtype=np.int64),
        Matrix: _square,
        float: float,
        bytes: base64.b64decode,
    }
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint in plain:
        return plain[hint]
    if _is_model(hint):
        return typing.cast(Converter, hint.from_dict)
    if origin is Sequence:
        item = converter(arguments[0])
        return lambda json: [item(value) for value in json]
    if origin is dict:
        item = converter(arguments[1])
        return lambda json: {key: item(value) for key, value in json.items()}
    if origin in (typing.Union, types.UnionType):
        kinds = [kind for kind in arguments if kind is not types.NoneType]
        if len(kinds) == 1:
            only = converter(kinds[0])
            return only if only is _square else lambda json: None if json is None else only(json)
        if all(map(_is_model, kinds)):
            return lambda json: None if json is None else _best_fit(kinds, json).from_dict(json)
    return lambda json: json
