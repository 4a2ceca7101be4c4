"""Records as Java classes, and arrays as text inside the classes, since a robot may read no file."""

import math
from collections.abc import Callable

import numpy as np

from counterplay.core.records import RECORD_CLASSES
from counterplay.robocode.export.compiler.access import field_name, stored_fields
from counterplay.robocode.export.compiler.code import Block, Line
from counterplay.robocode.export.compiler.scalars import literal
from counterplay.robocode.export.compiler.values import NUMBERS, Array, Kind, Struct, Value, general, kind_of

HOME = "Records"
_LONGEST_LITERAL = 40
_BYTES_PER_STRING = 30_000  # A class holds at most 65,535 bytes in one, and a byte may take two.
_ESCAPES = [
    chr(code) if 32 <= code < 127 and chr(code) not in '"\\' else f"\\{code:03o}" for code in range(256)
]


class Records:
    def __init__(self, class_name: Callable[[str], str]) -> None:
        self._class_name = class_name
        self._names: dict[np.dtype, str] = {}
        self.classes: dict[str, list[Line]] = {HOME: []}
        self._helpers: set[tuple[str, str]] = set()

    def java_type(self, kind: Kind, hint: str = "record") -> str:
        match kind:
            case Array(item):
                return f"{self.java_type(item, hint)}[]"
            case Struct(layout):
                return self._names.get(layout) or self._define(layout, hint)
        return NUMBERS[kind]

    def _define(self, layout: np.dtype, hint: str) -> str:
        known = RECORD_CLASSES.get(layout)
        name = self._names[layout] = self._class_name(known.__name__ if known else hint)
        lines = self.classes[name] = []
        for field, kind in stored_fields(layout).items():
            declaration = f"{self.java_type(kind, field)} {field_name(field)}"
            lines.append(f"{declaration};" if kind in NUMBERS else f"final {declaration} = {self.new(kind)};")
        return name

    def new(self, kind: Kind) -> str:
        """All zeros."""
        if isinstance(kind, Struct):
            return f"new {self.java_type(kind)}()"
        item, lengths = kind, ""
        while isinstance(item, Array):
            item, lengths = item.item, f"{lengths}[{item.length}]"
        array = f"new {self.java_type(item)}{lengths}"
        return array if item in NUMBERS else self._call("filled", kind, array)

    def copy(self, target: Value, source: Value) -> str:
        return f"{self._call('copy', target.kind, target.code, source.code)};"

    def clear(self, target: Value) -> str:
        return self._call("clear", target.kind, target.code)

    def holding(self, values: np.ndarray) -> str:
        """A new array with these values."""
        kind = kind_of(np.dtype((values.dtype, values.shape)))
        if not any(values.tobytes()):
            return self.new(kind)
        if not values.dtype.names and values.size <= _LONGEST_LITERAL:
            return f"new {self.java_type(kind)} {_listed(values)}"
        return self.read(Value(kind, self.new(kind)), values)

    def read(self, array: Value, values: np.ndarray) -> str:
        """Puts these values into an array of their shape, and gives that."""
        data = _bytes_of(values)
        pieces = [data[start : start + _BYTES_PER_STRING] for start in range(0, len(data), _BYTES_PER_STRING)]
        strings = ",".join(f'\n        "{"".join(map(_ESCAPES.__getitem__, piece))}"' for piece in pieces)
        return self._call("read", array.kind, array.code, f"new Packed({strings})")

    def _call(self, job: str, kind: Kind, *arguments: str) -> str:
        java_type = self.java_type(kind)
        if (job, java_type) not in self._helpers:
            self._helpers.add((job, java_type))
            extra = {"copy": f", {java_type} from", "read": ", Packed from"}.get(job, "")
            head = f"static {java_type} {job}({java_type} to{extra})"
            self.classes[HOME] += ["", Block(head, [*self._steps(job, general(kind)), "return to;"])]
        return f"{HOME}.{job}({', '.join(arguments)})"

    def _steps(self, job: str, kind: Kind) -> list[Line]:
        if isinstance(kind, Struct):
            fields = stored_fields(kind.layout).items()
            return [self._step(job, its, f".{field_name(name)}") for name, its in fields]
        return [Block("for (int i = 0; i < to.length; i++)", [self._step(job, kind.item, "[i]")])]

    def _step(self, job: str, kind: Kind, part: str) -> str:
        if job == "filled" and isinstance(kind, Struct):
            return f"to{part} = {self.new(kind)};"
        if kind not in NUMBERS:
            sources = {"copy": [f"from{part}"], "read": ["from"]}.get(job, [])
            return f"{self._call(job, kind, f'to{part}', *sources)};"
        value = {"copy": f"from{part}", "clear": literal(0, kind).code, "read": f"from.{_reader(kind)}"}
        return f"to{part} = {value[job]};"


def _reader(kind: Kind) -> str:
    return f"next{NUMBERS[kind].title()}()"


def _listed(values: np.ndarray) -> str:
    items = map(_listed, values) if values.ndim > 1 else (literal(value).code for value in values)
    return f"{{{', '.join(items)}}}"


_JAVA_LAYOUTS = {"boolean": "?", "byte": "i1", "short": ">i2", "int": ">i4", "long": ">i8"}
_JAVA_LAYOUTS |= {"float": ">f4", "double": ">f8"}


def _bytes_of(values: np.ndarray | np.void) -> bytes:
    """In the order in which `read` takes them, and in Java's sizes."""
    layout = values.dtype
    if not layout.names:
        return np.asarray(values).astype(_JAVA_LAYOUTS[NUMBERS[kind_of(layout)]]).tobytes()
    records = np.asarray(values).reshape(math.prod(values.shape))
    return b"".join(_bytes_of(record[name]) for record in records for name in stored_fields(layout))
