"""The real portal downloads, as they came and as people save them again."""

import csv
import gzip
import io
import re
import zipfile

import openpyxl
import pandas as pd
import pytest

from tests.printing import printed, refusal, saved
from tests.support import cli

OPTIONS = {
    "gios_query_targowek_o3_2016.csv": "",
    "qualar_entrecampos_o3_2021.xlsx": "",
    "ukair_marylebone_2019.csv": "",
    "rivm_2017_O3.csv": "",
    "uba_DENW059_2024.csv": "",
    "openaq_explorer_oshawa_2025-09.csv": "",
    "lima_miraflores_2020-12.xlsx": "--timezone America/Lima --stamp start",
    "prsa_dingling_2013.csv": "--timezone UTC+8 --stamp start --unit ugm3 --reference-temperature 273",
}


@pytest.mark.parametrize("name", OPTIONS)
def test_spot_values(shared, name):
    expected = pd.read_csv(shared / "exports" / "expected.csv").query("file == @name")
    frame = printed(shared / "exports" / name, *OPTIONS[name].split())
    found = expected.drop(columns="o3_ugm3").merge(frame, "left")
    assert found.o3_ugm3.tolist() == pytest.approx(expected.o3_ugm3.tolist(), abs=0.05)
    assert len(found) == 3


@pytest.mark.parametrize("name", [name for name in OPTIONS if name.endswith(".csv")])
def test_saved_again(shared, tmp_path, name):
    path, options = shared / "exports" / name, OPTIONS[name].split()
    original = printed(path, *options)
    text = path.read_text("latin-1" if "rivm" in name else "utf-8-sig")
    rows = list(csv.reader(io.StringIO(text), delimiter=";" if text.count(";") > 100 else ","))
    continental, packed = io.StringIO(), io.BytesIO()
    csv.writer(continental, delimiter=";").writerows(
        [re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows
    )
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("readme.txt", "Thank you for your download.")
        archive.writestr("data/table.txt", "\n".join(map("\t".join, rows)).encode("utf-16"))
    for content in (gzip.compress(continental.getvalue().encode("cp1252", "replace"), 1), packed.getvalue()):
        pd.testing.assert_frame_equal(printed(saved(tmp_path, content), *options), original)


@pytest.mark.parametrize(
    ("year", "station", "time", "value"),
    [
        ("2018_PM25", "DsWrocAlWisn", "2018-01-15T22:00:00Z", 25.2416),
        ("2008_PM2.5", "MpKrakowWIOSBulw6118", "2008-12-31T22:00:00Z", 350),
    ],
)
def test_a_yearly_workbook_is_ozone_only_if_it_says_so(shared, tmp_path, year, station, time, value):
    path = shared / "exports" / f"gios_yearly_{year}_1g.xlsx"
    assert "has no ozone; it holds 'PM2.5'" in refusal(path, "--unit", "ugm3", "--station", "a")
    book = openpyxl.Workbook()
    for row in openpyxl.load_workbook(path, read_only=True).active.iter_rows(max_col=4, values_only=True):
        book.active.append(["O3" if cell == "PM2.5" else cell for cell in row])
    book.save(tmp_path / "O3.xlsx")
    assert printed(tmp_path / "O3.xlsx").set_index(["station", "time"]).o3_ugm3[station, time] == value


def test_eea_parquet_keeps_valid_rows_on_its_fixed_clock(shared):
    frame = printed(shared / "providers" / "replies" / "eea" / "SPO.CZ_AKOBA_O3_40309.parquet")
    assert frame.iloc[0].tolist() == ["CZ/SPO.CZ_AKOBA_O3_40309", "2023-01-01T00:00:00Z", 30.3]
    assert len(frame) == 7711


def test_beijing_without_its_reference_temperature_is_warned_of(shared):
    name = "prsa_dingling_2013.csv"
    result = cli("import", shared / "exports" / name, "--print", *OPTIONS[name].split()[:-2])
    assert "--reference-temperature 273 converts them" in result.stderr


def test_other_quantities_come_along_unless_modelled_or_a_row_number(shared):
    name = "prsa_dingling_2013.csv"
    first = printed(shared / "exports" / name, *OPTIONS[name].split()).iloc[0].drop(["o3_ugm3", "no2_ugm3"])
    assert first.tolist() == ["Dingling", "2013-02-28T16:00:00Z", -2.3, 0.5, 90, 0, 1020.8]
    assert list(printed(shared / "exports" / "ukair_marylebone_2019.csv"))[3:] == ["no2_ugm3", "no_ugm3"]
