"""JAX's compiled code on disk. Its own cache is a setting of the whole process, and never mends a file."""

import hashlib
import os
from typing import Any

import jax
import jaxlib
from jax.experimental import serialize_executable

from counterplay.core.caching import cache_root, read_checked, write_checked
from counterplay.core.jit.roots import this_processor
from counterplay.core.waiting import waiting_for_compiler


def compile_or_load(lowered: Any, options: dict[str, Any], device: Any) -> Any:
    """The key is the traced program itself, so no change in its sources can be missed."""
    if device.platform != "cpu":
        return lowered.compile(options)
    settings = options, jax.__version__, jaxlib.__version__, os.environ.get("XLA_FLAGS"), this_processor()
    program = f"{lowered.in_tree} {lowered.in_avals} {lowered.as_text()}"
    key = hashlib.sha256(f"{settings} {program}".encode()).hexdigest()[:32]
    path = cache_root() / "jax" / key
    if stored := read_checked(path):
        return serialize_executable.deserialize_and_load(
            stored, lowered.in_tree, lowered.out_tree, device.client, [device]
        )
    with waiting_for_compiler():
        executable = lowered.compile(options)
    write_checked(path, serialize_executable.serialize(executable)[0])
    return executable
