"""JAX's compiled code on disk. Its own cache is a setting of the whole process, and never mends a file."""

import hashlib
import os
from typing import Any

import jax
import jaxlib
from jax.experimental import serialize_executable
from llvmlite import binding

from counterplay.core.caching import read_checked, write_checked
from counterplay.core.compiling import cache_root


def compile_or_load(lowered: Any, options: dict[str, Any], device: Any) -> Any:
    """The key is the traced program itself, so no change in its sources can be missed."""
    if device.platform != "cpu":
        return lowered.compile(options)
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    settings = options, jax.__version__, jaxlib.__version__, os.environ.get("XLA_FLAGS"), processor
    key = hashlib.sha256(
        f"{settings} {lowered.in_tree} {lowered.in_avals} {lowered.as_text()}".encode()
    ).hexdigest()[:32]
    path = cache_root() / "jax" / key
    if stored := read_checked(path):
        return serialize_executable.deserialize_and_load(
            stored, lowered.in_tree, lowered.out_tree, device.client, [device]
        )
    executable = lowered.compile(options)
    write_checked(path, serialize_executable.serialize(executable)[0])
    return executable
