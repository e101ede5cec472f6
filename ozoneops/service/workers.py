"""Where long work runs: on all cores, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from ozoneops.errors import OzoneopsError, UsageError


@contextmanager
def workers(dask_address: str | None = None, jobs: int = -1) -> Iterator[None]:
    """Within it, every `joblib.Parallel` uses those workers."""
    if dask_address is None:
        with parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise UsageError('--dask needs the extra: in the clone, pip install ".[dask]"') from None
    try:
        client = Client(dask_address, timeout=10)
    except (OSError, ValueError) as error:
        raise OzoneopsError(f"no Dask scheduler answers at {dask_address}: {error}") from None
    with client, parallel_config("dask", n_jobs=-1):
        yield
