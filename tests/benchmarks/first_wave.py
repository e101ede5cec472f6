"""The notice of the Dutch episode of 25 June 2019, for models that have never seen a heat wave."""

import pandas as pd

from tests.benchmarks.conditions import altered
from tests.benchmarks.episodes import exceedance_days, notice_hours, read_mails
from tests.benchmarks.harness import WORK, data, ozoneops, print_table

EPISODE = pd.Timestamp("2019-06-25")


def main():
    first, table = exceedance_days(data("netherlands"))["first"][EPISODE.date()], {}
    for since in ("2019-01-01", "2019-06-01"):
        folder = altered("netherlands", WORK / "first-wave", since=pd.Timestamp(since))
        span = "--from", "2019-06-01", "--to", "2019-06-26"
        ozoneops("backtest", folder, *span, "--mail", folder / "mail", "--out", folder / "out.db")
        mails = read_mails(folder / "mail")
        print(*(f"{mail.time:%Y-%m-%d %H:%M}  {mail.subject}" for mail in mails.itertuples()), "", sep="\n")
        table[f"history from {since}"] = notice_hours(mails, first)
    print_table({"hours of notice": table})
