import numpy as np
import pytest

from ozoneops.forecast.members.chronos2 import CHRONOS2, tasks
from ozoneops.forecast.panel import Issues
from ozoneops.sources.simulator import Simulation
from tests.panels import folder_panel

HOURS = range(486_000, 486_000 + 24 * 20)
ISSUE = Issues.on_the_hour([HOURS[-48]])


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chronos")
    Simulation(3, HOURS).write_folder(folder, HOURS)
    return folder_panel(folder)


def test_a_network_is_one_task_in_which_only_forecasts_reach_past_the_issue(panel):
    [(stations, task)] = tasks(panel, ISSUE, 24, [np.arange(3)])
    assert stations.tolist() == [0, 1, 2]
    np.testing.assert_array_equal(task["target"][:, -1], panel.latest("o3_ugm3")[:, -49])
    assert task["past_covariates"].keys() - task["future_covariates"].keys() == {"no2_ugm3"}
    assert {"cams-ensemble", "ahead_temperature_c"} <= task["future_covariates"].keys()


def test_the_pretrained_model_follows_the_daily_cycle(panel):
    pytest.importorskip("chronos")
    forecast = CHRONOS2.predict(CHRONOS2.fit(panel, 24, None), panel, ISSUE, 24)[0]
    assert np.corrcoef(forecast.ravel(), panel.latest("o3_ugm3")[:, -48:-24].ravel())[0, 1] > 0.8
