"""Joining a Ray cluster, or starting one that keeps to this machine."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import ray
from ray._private import node, ray_constants

from samejudge.core.errors import InputError

LOCAL_NODE: dict[str, Any] = {"include_dashboard": False, "resources": {"TPU": 0}}
"""A node that found a TPU would ask the cloud's metadata service about it."""


@contextmanager
def confined() -> Iterator[None]:
    """Nodes that start in here take the loopback address and contact no other."""
    switches = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        patch.dict(os.environ, switches),
        # Otherwise Ray swaps 127.0.0.1 for the address that routes to a public DNS server.
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and statistics off, this process queries cloud metadata.
        patch.object(node.Node, "start_api_server"),
    ):
        yield


@contextmanager
def joined(address: str) -> Iterator[dict[str, int]]:
    """The CPUs of each node, by its id. A connection that the caller has made is left open."""
    with ExitStack() as stack:
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            options: dict[str, Any] = {"logging_level": "error", "log_to_driver": False}
            if address == "local":
                stack.enter_context(confined())
                options |= LOCAL_NODE | {"_node_ip_address": "127.0.0.1"}
            try:
                # Under `uv run`, Ray would upload the working folder, with any .env in it.
                with patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False):
                    ray.init(address, **options)
            except Exception as error:
                raise InputError(f"Cannot use --ray {address}: {error}") from None
        cpus = {n["NodeID"]: int(n["Resources"].get("CPU", 0)) for n in ray.nodes() if n["Alive"]}
        if not any(cpus.values()):
            raise InputError(f"The Ray cluster at {address} has no node with a CPU.")
        yield {name: count for name, count in cpus.items() if count}
