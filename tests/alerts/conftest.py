from functools import partial

import pytest

from tests.alerts.world import World


@pytest.fixture
def make_world(archive, tmp_path):
    archive.trade_safety_for_speed()
    return partial(World, archive, tmp_path)


@pytest.fixture
def world(make_world):
    return make_world()
