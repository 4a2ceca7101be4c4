"""The saved form of a learner: safetensors, with a JSON description and a checksum as two of its tensors."""

import hashlib
import json
from typing import Any

import numpy as np
import safetensors.numpy

FORMAT = "counterplay-bandit"
VERSION = 1


def encode(description: dict[str, Any], tensors: dict[str, np.ndarray]) -> bytes:
    text = json.dumps({"format": FORMAT, "version": VERSION, **description}, allow_nan=False)
    tensors = tensors | {"description": np.frombuffer(text.encode(), np.uint8)}
    return safetensors.numpy.save(tensors | {"checksum": _checksum(tensors)})


def decode(data: bytes) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Raises ValueError, with a reason that completes "it cannot be read: ..."."""
    try:
        tensors = safetensors.numpy.load(data)
        checksum = tensors.pop("checksum")
        description = json.loads(tensors["description"].tobytes())
        is_ours, version = description["format"] == FORMAT, description["version"]
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError):
        is_ours = False
    if not is_ours:
        raise ValueError("it is cut short, damaged or another kind of file")
    if version != VERSION:
        raise ValueError(f"it has format version {version}, not {VERSION}, so it needs a newer counterplay")
    if not np.array_equal(checksum, _checksum(tensors)):
        raise ValueError("it is damaged (the checksum does not match)")
    return description, tensors


def _checksum(tensors: dict[str, np.ndarray]) -> np.ndarray:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].reshape(-1).data)
    return np.frombuffer(digest.digest(), np.uint8)
