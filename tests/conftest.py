import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(pool, "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture
def archive(tmp_path):
    """An empty archive at the place that `tests.support.make_config` names."""
    from ozoneops.archive import Archive

    with Archive(tmp_path / "var" / "archive.db") as opened:
        yield opened
