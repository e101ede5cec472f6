from tests.support import cli


def test_the_demo_ends_with_a_forecast_a_scorecard_and_an_alert_all_marked_as_simulated(tmp_path):
    result = cli("demo", "--out", tmp_path / "demo", "--days", "5")
    assert result.exit_code == 0
    for expected in (
        "Meadow (simulated)",
        "90% range",
        "cams-ensemble",
        "cams-silam",
        "Subject: [SIMULATED]",
    ):
        assert expected in result.stdout
    assert "simulated" in (tmp_path / "demo/report/index.html").read_text().lower()


def test_the_demo_replaces_no_files_but_its_own(tmp_path):
    (tmp_path / "ozoneops.toml").write_text("# mine")
    assert cli("demo", "--out", tmp_path).exit_code == 2
    assert (tmp_path / "ozoneops.toml").read_text() == "# mine"
