"""Each member's own skill, the papers' included, by the judge."""

from ozoneops.forecast.members import PAPERS
from tests.benchmarks.harness import FIRST_DAYS, WORK, data, judge, ozoneops, print_table

SCORES = ["covered", "vs_persistence", "lead1_vs_last_hour"]


def main(*names):
    for name in names or ["netherlands", "beijing"]:
        archive = WORK / f"{name}-all.db"
        options = "--from", FIRST_DAYS[name], "--every", "7h", "--members", "all"
        cost = ozoneops("backtest", data(name), *options, "--out", archive)
        scores = {
            model: judge(name, archive, model) for model in ["ozoneops", "ridge", "trees", "net", *PAPERS]
        }
        print(f"{name}, in {cost.seconds:.0f} s\n")
        print_table({score: {model: each[score] for model, each in scores.items()} for score in SCORES})
