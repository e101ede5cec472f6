"""The mails of hourly netherlands backtests, against the targets. `episodes=3h` picks a latency."""

import shutil
from email import message_from_bytes, policy

import pandas as pd

from tests.benchmarks.harness import WORK, data, ozoneops

YEAR, LIMIT_UGM3, WIDE_STATIONS = 2019, 180.5, 6
NOTICE_HOURS, MOST_MAILS, MOST_A_DAY, WINTER = 6, 45, 4, (11, 12, 1, 2, 3)
ANNOUNCING, ENDING = ("warning", "measured", "update"), ("all-clear", "cancelled", "unwatched")


def read_mails(maildir):
    mails = [message_from_bytes(path.read_bytes(), policy=policy.default) for path in maildir.glob("new/*")]
    rows = [(mail["Date"].datetime, mail["X-Ozoneops-Kind"], str(mail["Subject"])) for mail in mails]
    frame = pd.DataFrame(rows, columns=["time", "kind", "subject"]).sort_values("time", ignore_index=True)
    return frame.assign(time=pd.to_datetime(frame.time, utc=True))


def exceedance_days(folder):
    hours = pd.read_csv(next(folder.glob("observations.csv*")), parse_dates=["time"])
    above = hours[(hours.time.dt.year == YEAR) & (hours.o3_ugm3 >= LIMIT_UGM3)]
    return above.groupby(above.time.dt.date).agg(
        first=("time", "min"), last=("time", "max"), stations=("station", "nunique")
    )


def notice_hours(mails, first):
    """For how long a warning had stood, unbroken, when the first hour above the limit began."""
    before = mails[mails.time <= first]
    since = before.index[before.kind.isin(ENDING)].max()
    standing = before[(before.index > since) | pd.isna(since)]
    # A message about the past alone is no warning.
    standing = standing[standing.kind.isin(ANNOUNCING) & ~standing.subject.str.startswith("Ozone was")]
    return (first - standing.time.min()) / pd.Timedelta(hours=1)


def check(folder, maildir):
    mails, checks = read_mails(maildir), {}
    for mail in mails.itertuples():
        print(f"{mail.time:%Y-%m-%d %H:%M}  {mail.subject}")
    print("\nday         stations  mails that day  hours of notice")
    covered, early = [], []
    for day in exceedance_days(folder).itertuples():
        that_day = (mails.kind.isin(ANNOUNCING) & (mails.time.dt.date == day.Index)).sum()
        notice = notice_hours(mails, day.first)
        covered.append(that_day > 0)
        early += [notice >= NOTICE_HOURS] * (day.stations >= WIDE_STATIONS)
        print(f"{day.Index}  {day.stations:8}  {that_day:14}  {notice:15.0f}".replace("nan", "  -"))
    zones = ("UTC", "Etc/GMT-1", "Europe/Amsterdam")
    most = max(max(mails.time.dt.tz_convert(zone).dt.date.value_counts(), default=0) for zone in zones)
    winter = mails.time.dt.month.isin(WINTER).sum()
    checks[f"days above 180 with a mail on that day: {sum(covered)} of {len(covered)}"] = all(covered)
    checks[f"wide episodes warned of {NOTICE_HOURS} h ahead: {sum(early)} of {len(early)}"] = all(early)
    checks[f"mails in the year: {len(mails)} (at most {MOST_MAILS})"] = len(mails) <= MOST_MAILS
    checks[f"most on one day, UTC or local: {most} (at most {MOST_A_DAY})"] = most <= MOST_A_DAY
    checks[f"mails from November to March: {winter}"] = winter == 0
    print()
    for line, held in checks.items():
        print("ok    " if held else "MISSED", line)


def main(*latencies):
    for latency in latencies or ["0h", "3h"]:
        maildir = WORK / f"mail-{latency}"
        shutil.rmtree(maildir, ignore_errors=True)
        options = "--from", f"{YEAR}-01-01", "--latency", latency, "--mail", maildir
        cost = ozoneops("backtest", data("netherlands"), *options, "--out", maildir.with_suffix(".db"))
        print(f"\nLatency {latency}, in {cost.seconds:.0f} s\n")
        check(data("netherlands"), maildir)
