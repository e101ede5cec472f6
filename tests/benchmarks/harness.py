"""What the benchmarks share: the real data, the command line under a stopwatch, the judge, and tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
WORK = ROOT / "var" / "bench"
FIRST_DAYS = {"london": "2024-07-01", "netherlands": "2019-01-01", "beijing": "2016-03-01"}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def ozoneops(*arguments):
    """Run the program, and give what that cost."""
    with tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        call = [sys.executable, "-m", "ozoneops", *map(str, arguments)]
        child = subprocess.Popen(call, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode and "status" not in arguments:
            errors.seek(0)
            sys.exit(f"{' '.join(call)} failed:\n{errors.read()}")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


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
