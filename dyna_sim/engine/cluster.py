"""What a study needs of a Dask cluster besides joblib. Dask is imported only when one is used."""

import time
from contextlib import ExitStack
from typing import Any

from dyna_sim.errors import ScenarioError

_CONNECT_SECONDS = 10
_ASK_EVERY_SECONDS = 0.25


def connect(dask: Any, stack: ExitStack) -> Any:
    """The user's client, or one for an address that `stack` will close."""
    try:
        from distributed import Client
    except ImportError:
        raise ScenarioError('dask: it is not installed; install the extra "dask" of dyna-sim') from None
    if isinstance(dask, Client):
        return dask
    # Given nothing, a client would start a cluster of its own.
    address = getattr(dask, "scheduler_address", dask)
    if not isinstance(address, str) or not address:
        raise ScenarioError(f"dask: got {dask!r}, but expected a client, a cluster or a scheduler's address")
    try:
        return stack.enter_context(Client(address, timeout=_CONNECT_SECONDS))
    except (OSError, ValueError) as error:
        raise ScenarioError(f"dask: no scheduler answers at {address}: {error}") from None


class ClusterEvent:
    """An event that workers can poll often. Dask by itself cannot stop a task that has begun."""

    def __init__(self, client: Any) -> None:
        from distributed import Event

        self._event = Event(client=client)
        self._asked = 0.0

    def set(self) -> None:
        if self._event.client.status == "running":
            self._event.set()

    def is_set(self) -> bool:
        if abs(time.monotonic() - self._asked) < _ASK_EVERY_SECONDS:
            return False
        self._asked = time.monotonic()
        return self._event.is_set()
