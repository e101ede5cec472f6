"""The whole service as a real daemon, on London's afternoon of 19 June 2025, moved to today."""

import socket
from email import message_from_bytes, policy

import pandas as pd
from aiosmtpd.controller import Controller

from ozoneops.sources.simulator import write_tidy
from tests.service.live import Daemon, is_sound, query, until, write_config

DAY = pd.Timestamp("2025-06-19", tz="UTC")


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


def test_it_forecasts_at_its_minute_scores_the_reading_and_mails_the_exceedance(shared, tmp_path):
    london, today = shared / "data/london", pd.Timestamp.now("UTC").floor("D")

    def copy(name, until_hour):
        table = pd.read_csv(london / f"{name}.csv.gz", parse_dates=["time"])
        table = table[table.time.between(DAY - pd.Timedelta(days=12), DAY + pd.Timedelta(hours=until_hour))]
        write_tidy(tmp_path / f"data/{name}.csv", table.assign(time=table.time + (today - DAY)))

    copy("observations", 13)
    copy("weather", 48)
    copy("cams", 48)
    stations = pd.read_csv(london / "stations.csv").drop(columns="utc_offset_hours")
    stations = stations.rename(columns={"station": "id"}).assign(
        timezone="Europe/London", source="folder:data"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    write_config(
        tmp_path,
        stations.to_dict("records"),
        weather={"source": "folder:data"},
        cams={"source": "folder:data"},
        mail={"host": "127.0.0.1", "port": port, "security": "none", "sender": "ozone@example.org"},
        subscribers=[{"email": "duty@example.org", "caution": "measured-only"}],
        jobs={job: {"cron": "0 * * * *"} for job in ("observations", "forecast", "score")},
    )
    smtp = Controller(inbox := Inbox(), hostname="127.0.0.1", port=port)
    smtp.start()
    spared = dict.fromkeys(["history", "train-extra", "report"], "done")
    try:
        with Daemon(tmp_path, today + pd.Timedelta("14:56:00"), spared) as daemon:
            until(lambda: daemon.runs("report"), 200)
            assert not inbox and not query(tmp_path, "SELECT * FROM scorecard")
            copy("observations", 14)
            daemon.set_clock(today + pd.Timedelta("14:59:58"))
            until(lambda: len(daemon.runs("score")) == 2 and len(daemon.runs("alerts")) >= 2 and inbox)
    finally:
        smtp.stop()
    made = "SELECT DISTINCT strftime('%H:%M', made_at), basis FROM forecast_issues ORDER BY 1"
    assert query(tmp_path, made)[1:] == [("15:00", "fitted")]
    assert query(tmp_path, "SELECT n FROM scorecard WHERE station = 'KC1' AND model = 'ozoneops'") == [(1,)]
    (mail,) = inbox
    assert mail["To"] == "duty@example.org" and "188" in mail.get_body(["plain"]).get_content()
    assert not query(tmp_path, "SELECT * FROM job_runs WHERE message NOT NULL") and is_sound(tmp_path)
