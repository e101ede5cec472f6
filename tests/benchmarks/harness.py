"""What the benchmarks share: the real data, the command line under a stopwatch, the judge, and tables."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pandas as pd

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
WORK = ROOT / "var" / "bench"
STOPWATCH = Path(__file__).with_name("stopwatch.py")
FIRST_DAYS = {"london": "2024-07-01", "netherlands": "2019-01-01", "beijing": "2016-03-01"}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def ozoneops(*arguments):
    """Run the program, and give what that cost."""
    call = [sys.executable, "-m", "ozoneops", *map(str, arguments)]
    timed = subprocess.run(
        [sys.executable, "-P", STOPWATCH, *call], capture_output=True, text=True, check=True
    )
    status, *cost = json.loads(timed.stdout)
    if status and "status" not in arguments:
        sys.exit(f"{' '.join(call)} failed:\n{timed.stderr}")
    return Cost(*cost)


def data(name):
    if not SHARED.is_dir():
        sys.exit("this part needs the real data in ../shared")
    return SHARED / "data" / name


def judge(name, archive, model="ozoneops"):
    call = [
        sys.executable,
        SHARED / "judge",
        data(name),
        archive,
        FIRST_DAYS[name],
        "--json",
        "--model",
        model,
    ]
    return json.loads(subprocess.run(call, capture_output=True, check=True).stdout)


def print_table(columns):
    """{column: {row: value}} as Markdown."""
    print(pd.DataFrame(columns, dtype=object).fillna("").to_markdown(disable_numparse=True), "\n", flush=True)
