"""`import --print` on a file, as lists that a test can compare."""

import io

import pandas as pd

from tests.support import cli

PLAIN = ("--timezone", "UTC", "--stamp", "start", "--unit", "ugm3", "--station", "a")


def saved(tmp_path, content, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def printed(path, *options):
    result = cli("import", path, "--print", *options)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(
        io.StringIO(result.stdout), dtype={"station": str}, keep_default_na=False, na_values=[""]
    )


def readings(path, *options):
    """(station, "MM-DD HH" in UTC, ozone) for each hour."""
    frame = printed(path, *options).dropna(subset="o3_ugm3")
    hours = frame.time.str[5:13].str.replace("T", " ")
    return list(zip(frame.station, hours, frame.o3_ugm3.round(2), strict=True))


def refusal(path, *options):
    result = cli("import", path, "--print", *options)
    assert (result.exit_code > 0, result.stdout) == (True, "")
    return result.stderr
