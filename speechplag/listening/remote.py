"""Connects to a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from speechplag.errors import InputError

_CONNECT_SECONDS = 15


@contextmanager
def dask_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """The executor of the Dask scheduler at `address`, and how many workers it has."""
    try:
        import dask.config
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError('--scheduler needs Dask: run pip install ".[cluster]" in a clone') from None
    try:
        get_address_host_port(address)
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    # Tasks are kept under Dask's limit, except for a single recording that passes it by itself.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"the scheduler has no workers; start one with `dask worker {address}`"
            ) from None
        yield client.get_executor(pure=False), len(client.nthreads())
