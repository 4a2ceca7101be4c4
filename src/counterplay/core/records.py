"""Records: classes whose annotations give both a NumPy layout and the types that a checker sees.

    class Shot(Record):
        power: float
        owner: Int8
        path: Annotated[Floats, 10, 2]

`np.zeros(5, Shot)` makes five. Compiled code takes them by reference. The class is never instantiated.
"""

import inspect
from collections.abc import MutableSequence
from typing import Annotated, Any, ClassVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

Int8 = Annotated[int, "i1"]
UInt8 = Annotated[int, "u1"]
Int32 = Annotated[int, "i4"]
UInt32 = Annotated[int, "u4"]
UInt64 = Annotated[np.uint64, "u8"]
Float32 = Annotated[float, "f4"]

# Arrays. A field adds its shape: `Annotated[Floats, 3]`, `Annotated[Records[Shot], 5]`.
Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Ints32 = NDArray[np.int32]
Ints8 = NDArray[np.int8]
UInts8 = NDArray[np.uint8]
Records = MutableSequence

# The class that each layout came from.
RECORD_CLASSES: dict[np.dtype, type["Record"]] = {}


class Record:
    """A subclass of a record has its fields first, and then its own."""

    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        owners = [owner for owner in reversed(cls.__mro__) if owner not in (object, Record)]
        hints = {name: hint for owner in owners for name, hint in inspect.get_annotations(owner).items()}
        cls.dtype = record(**{name: _format_of(hint) for name, hint in hints.items()})
        RECORD_CLASSES[cls.dtype] = cls


def record(**fields: Any) -> np.dtype:
    """A structured type whose fields are attributes in Python as they are in compiled code."""
    formats, offsets, end = [np.dtype(kind) for kind in fields.values()], [], 0
    # Aligned by hand, because NumPy forgets the alignment of a nested np.record.
    for kind in formats:
        offsets.append(end + -end % min(kind.base.itemsize, 8))
        end = offsets[-1] + kind.itemsize
    layout = {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": end + -end % 8}
    return np.dtype((np.record, layout))


def _format_of(hint: Any) -> np.dtype:
    if get_origin(hint) is not Annotated:
        return np.dtype(hint)
    kind, *details = get_args(hint)
    if isinstance(details[0], str):
        return np.dtype(details[0])
    item = get_args(kind)[-1]
    return np.dtype((get_args(item)[0] if get_origin(item) is np.dtype else item, tuple(details)))
