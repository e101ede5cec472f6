import gzip
import io
import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pandas as pd
import pytest

from ozoneops.sources.tables import files
from tests.printing import PLAIN, printed, readings, refusal, saved
from tests.support import cli

TWO = [("a", "07-13 10", 80.5), ("a", "07-13 11", 91)]


@pytest.mark.parametrize(
    "text",
    [
        "time,o3\n2024-07-13 10:00,80.5\n2024-07-13 11:00,91",
        "Report, July\nFrom,2024-07-13\n\nTIME;OZONE\n;µg/m³\n\n2024-07-13 11:00;91\n2024-07-13 10:00;80,5\n"
        "Mean;85,75\nSource: us, 2024\n",
        "Datum\tStunde\tOzon\n13.07.2024\t10\t80,5\n13.07.2024\t11\t91\n13.07.2024\t12\t-\n",
        'date, time, value\n7/13/2024, 10:00 AM, "80.5"\n7/13/2024, 11:00 AM, "91"\n',
        "year,month,day,hour,O3\n2024,7,13,10,80.5\n2024,7,13,11,91\n2024,7,13,12,-999\n",
        "when|O3\n13 Jul 2024 09:59:57|80.5\n13 Jul 2024 11:00:04|91\n13 Jul 2024 12:00:00|Calib\n",
        "Ozone at the school\ntime,roof\n2024-07-13 10:00,80.5\n2024-07-13 11:00,91\n",
        "time,o3\n45486.41666,80.5\n45486.45833,91\n",
        "time,o3\n2024071310,80.5\n2024071311,91\n2024071311,91\n",
        "time,o3,flag\n2024-07-13 10:00,80.5,ok\n2024-07-13 11:00,91,\n2024-07-13 12:00,5,Invalid\n",
        "time,o3 8h,o3,o3 valid\n2024-07-13 10:00,1,80.5,1\n2024-07-13 11:00,1,91,1\n"
        "2024-07-13 12:00,1,5,0\n",
        "time,parameter,value\n2024-07-13 10:00,PM10,7\n2024-07-13 10:00,O3,80.5\n2024-07-13 11:00,o3,91\n",
        "time,o3,no2\n2024-07-13 10:00,80.5,1\n2024-07-13 11:00,91,2\n2024-07-13 12:00,1",
        "time,o3\n2024-07-13 10:00,80.5\ntime,o3\n2024-07-13 11:00,91\n",
    ],
)
def test_tables_as_people_write_them(tmp_path, text):
    assert readings(saved(tmp_path, text), *PLAIN) == TWO


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("name", ["Vaë Mâlé-Tuçtérü", "São João", "007", "NA"])
def test_names_stay_as_written(tmp_path, encoding, name):
    text = "station,time,o3_ugm3\r\n" + "".join(f"{name},2024-07-13T{h:02}:00:00Z,{h}\r\n" for h in range(24))
    assert set(printed(saved(tmp_path, text.encode(encoding))).station) == {name}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Zanieczyszczenie;Łódź - ozon\nJednostka;ug/m3\n2016-07-01 00:00;15.9\n",
            [("Łódź", "06-30 22", 15.9)],
        ),
        (
            ";1;2\n;DsA;DsB\n;O3;O3\n;1g;1g\nCzas pomiaru;DsA-O3-1g;DsB-O3-1g\n2016-01-01 01:00;4,5;\n",
            [("DsA", "12-31 23", 4.5)],
        ),
        ("Ermesinde,Ozono (µg/m3)\n2021-07-01 14:00:00,72\n", [("Ermesinde", "07-01 14", 72)]),
        ("Senhora da Hora,Ozono (µg/m3)\n2021-07-01 14:00:00,72\n", [("Senhora da Hora", "07-01 14", 72)]),
        (
            "9;Component;Bep.periode;Eenheid; Begindatumtijd;Einddatumtijd;NL1\n"
            "10;O3;uur;µg/m³;20170701 00:00;20170701 01:00;4\n",
            [("NL1", "06-30 23", 4)],
        ),
        (
            "Stationscode;Schadstoff;Datentyp;Datum;Uhrzeit;Messwert;Einheit\n"
            "DE1;Ozon (O₃);Ein-Stunden-Mittelwert;01.07.2024;'15:00';150;µg/m³\n"
            "DE1;Ozon (O₃);Acht-Stunden-Mittelwert;01.07.2024;'16:00';110;µg/m³\n",
            [("DE1", "07-01 12", 150)],
        ),
        (
            "All Data GMT hour ending\nSite Name,,A,,,,B,\n"
            "Date,Time,Ozone,Status,Nitric oxide,Status,Ozone,Status\n"
            "2019-07-01,24:00:00,20,V ugm-3,1,V ugm-3,30,S ugm-3\n"
            "2019-07-02,01:00:00,No data,V,1,V ugm-3,31,P ugm-3\n\nEnd\n",
            [("A", "07-01 23", 20), ("B", "07-02 00", 31)],
        ),
        (
            "Component;Bep.periode;Eenheid; Begindatumtijd;Einddatumtijd;NL1;NL2\n"
            "O3;uur;µg/m³;20170701 00:00;20170701 01:00;-1.3;\n",
            [("NL1", "06-30 23", -1.3)],
        ),
        (
            "Stationscode;Datum;Ozon (O₃) Ein-Stunden-Mittelwert in µg/m³\nDE1;\"'01.07.2024 24:00'\";49\n",
            [("DE1", "07-01 21", 49)],
        ),
        (
            "location_id,location_name,parameter,value,unit,datetimeUtc,datetimeLocal\n"
            "1,X,o3,0.05,ppm,2025-09-01T01:00:00Z,2025-08-31T21:00:00-04:00\n",
            [("X", "09-01 00", 99.79)],
        ),
        (
            "Samplingpoint,Pollutant,Start,End,Value,Unit,Validity\n"
            "PL/SPO_1,7,2023-07-01 01:00,2023-07-01 02:00,30,ug.m-3,1\n"
            "PL/SPO_1,7,2023-07-01 02:00,2023-07-01 03:00,31,ug.m-3,-1\n",
            [("PL/SPO_1", "07-01 00", 30)],
        ),
    ],
)
def test_portals_need_no_options(tmp_path, text, expected):
    assert readings(saved(tmp_path, text)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["# Export", "*** µg/m³ ***", "© Agência", "\t"])
def test_a_title_that_starts_with_a_symbol_leaves_the_names_alone(tmp_path, encoding, title):
    text = f"{title}\nstation,time,o3_ugm3\nSão João,2024-07-13T10:00:00Z,80\n"
    assert readings(saved(tmp_path, text.encode(encoding))) == [("São João", "07-13 10", 80)]


def test_a_code_page_is_given_and_a_doubtful_name_points_to_that(tmp_path):
    text = "Zanieczyszczenie;Łódź-Widzew - ozon\nJednostka;µg/m3\n2016-07-01 00:00;15,9\n"
    path = saved(tmp_path, text.encode("cp1250"))
    assert readings(path, "--encoding", "Windows-1250") == [("Łódź-Widzew", "06-30 22", 15.9)]
    assert "give the file's --encoding" in cli("import", path, "--print").stderr
    assert "or CSV in utf-8" in refusal(path, "--encoding", "utf8")
    assert "not an encoding" in refusal(path, "--encoding", "polish")


def test_a_cut_last_row_is_reported_and_a_footer_is_not(tmp_path):
    text = "time,o3,no2\n2024-07-13 10:00,80.5,1\n2024-07-13 11:00,91,2\n"
    cut = cli("import", saved(tmp_path, f"{text}2024-07-13 12:00,1"), "--print", *PLAIN)
    assert "line 4: left out, as it lacks fields and a line end" in cut.stderr
    assert "line 4" not in cli("import", saved(tmp_path, f"{text}End"), "--print", *PLAIN).stderr


def test_a_unit_above_the_header_counts(tmp_path):
    path = saved(tmp_path, "Station:,Belsk\nUnit:,ppb\ntime,O3\n2024-07-13 10:00,50\n")
    assert readings(path, *PLAIN[:4]) == [("Belsk", "07-13 10", 99.79)]
    assert "gives ozone in ppb" in refusal(path, *PLAIN)


@pytest.mark.parametrize(("first", "second"), [("1.020,8", "1.027"), ("1,020.8", "1,027")])
def test_one_number_with_both_marks_tells_the_thousands_of_the_others(tmp_path, first, second):
    path = saved(tmp_path, f"time;o3;pressure\n2024-07-13 10:00;1;{first}\n2024-07-13 11:00;2;{second}\n")
    assert printed(path, *PLAIN).pressure_hpa.tolist() == [1020.8, 1027]


def test_it_asks_for_everything_at_once_and_guesses_nothing(tmp_path):
    message = refusal(saved(tmp_path, "Fecha,Ozono\n01/02/2024 10:00,5\n02/02/2024 10:00,6\n"))
    for part in ("'Fecha', 'Ozono'", "--timezone", "--stamp", "--unit", "--station", "--date-order mdy"):
        assert part in message
    for header in ("Fecha", "Tiempo", "index"):
        assert "--timezone" in refusal(saved(tmp_path, f"{header},Ozono (µg/m3)\n2024-07-01 10:00,5\n"))
    assert "--timezone" in refusal(saved(tmp_path, "station,time,o3_ugm3\na,2024-07-01 10:00,5\n"))
    italy = (
        "Samplingpoint,Pollutant,Start,End,Value,Unit,Validity\nIT/SPO.1,7,2023-07-01 01:00,2023-07-01 02:00"
    )
    assert "--timezone" in refusal(saved(tmp_path, f"{italy},30,ug.m-3,1\n"))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("2024-07-13 11:00,about 5\n", "line 3: in 'o3', 'about 5' is not a number"),
        ("2024-07-13 11:00,91,5\n", "line 3: more fields than the header"),
        ('2024-07-13 11:00,"1,234"\n', "line 3: in 'o3', '1,234' could be a fraction or thousands"),
        ("2024-07-32 11:00,5\n", "line 3: '2024-07-32 11:00' is not a time"),
        (",5\n", "line 3: '' is not a time"),
        ('2024-07-13 11:00,"5\n', "quotation mark"),
        ("2024-07-13 11:00Z,5\n", "has no zone, though others have"),
        ("2024-07-13 24:00,5\n", "--stamp end"),
        ("2024-07-13 10:00,1\n" * 9, "--station-column"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, rows, cause):
    text = f"time,o3\n2024-07-13 10:00,80\n{rows}2024-07-13 12:00,70\n2024-07-13 13:00,60\n"
    assert cause in refusal(saved(tmp_path, text), *PLAIN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("<html><body>Not found</body></html>", "no row with a date"),
        ("2024-07-13 10:00,80\n2024-07-13 11:00,81\n", "no header"),
        ("time,PM10,PM2.5\n2024-07-13 10:00,8,5\n", "no column of hourly ozone"),
        ("Hourly PM10\ntime,A,B\n2024-07-13 10:00,8,5\n", "it holds 'Hourly PM10'"),
        ("time,o3\n2024-07-13,8\n2024-07-14,9\n", "one value a day"),
        ("start,end,o3\n2024-07-13 10:00,2024-07-13 18:00,8\n", "more than an hour"),
        ("time,parameter,averaging period,value\n2024-07-13 10:00,O3,8 hour,5\n", "it holds 'O3', '8 hour'"),
        ("date,hour,o3\n2024-07-13,00:00-01:00,5\n2024-07-13,01:00-02:00,6\n", "this time is a span"),
        ("time,o3\n2024-07-13 10:00,NA\n", "no usable ozone value (1 without a value)"),
        ("time,O3 (ppb),O3 (ug/m3)\n2024-07-13 10:00,8,16\n", "--ozone-column"),
        (
            "time,o3\n2024-01-02 10:00,1\n2024-02-02 10:00,2\n13/02/2024 10:00,3\n",
            "swapped their day and month",
        ),
    ],
)
def test_what_is_not_hourly_ozone_is_refused(tmp_path, text, cause):
    assert cause in refusal(saved(tmp_path, text), *PLAIN)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--unit ugm3", "gives ozone in ppb"),
        ("--reference-temperature 273", "no reference temperature"),
        ("--timezone UTC+1", "their own zone"),
        ("--stamp start", "the end of the hour"),
        ("--ozone-column O4", "names no column"),
        ("--station c", "none of the stations in the files: 'A', 'B'"),
        ("--station C=c", "write NAME=ID"),
    ],
)
def test_an_option_that_the_file_contradicts_is_refused(tmp_path, option, cause):
    path = saved(tmp_path, "site,end,O3 (ppb)\nA,2024-07-13T12:00+02:00,10\nB,2024-07-13T12:00+02:00,20\n")
    assert cause in refusal(path, *option.split())
    agreeing = ["--timezone", "Europe/Warsaw", "--unit", "ppb", "--stamp", "end", "--station", "B"]
    assert readings(path, *agreeing) == [("B", "07-13 09", 39.92)]


def test_options_outrank_what_a_portal_leaves_unsaid(tmp_path):
    path = saved(tmp_path, "Ermesinde,Ozono (µg/m3)\n2021-07-01 14:00:00,72\n")
    assert readings(path, "--timezone", "Europe/Lisbon", "--stamp", "end") == [("Ermesinde", "07-01 12", 72)]


@pytest.mark.parametrize(
    "header", ["time,North,South", "time,North O3,South_O3", "Station,North,South\ntime,O3,O3"]
)
def test_a_column_a_station(tmp_path, header):
    path = saved(tmp_path, f"{header}\n2024-07-13 10:00,8,9\n")
    found = readings(path, *PLAIN[:6], "--station", "South=s")
    assert found == [("North", "07-13 10", 8), ("s", "07-13 10", 9)]


def test_named_columns_and_weather_units(tmp_path):
    text = "d,h,where,x,t2,Wind speed (km/h),Pressure (Pa),Temp inside\n02/01/24,1000,=A,8,20,36,101300,7\n"
    text += "02/01/24,1100,=A,77,20,36,101300,7\n"
    options = "--time-column d --time-column h --date-order dmy --station-column where --ozone-column x"
    frame = printed(
        saved(tmp_path, text), *PLAIN[:6], *options.split(), "--column", "t2=temperature_c", "--missing", "77"
    )
    assert frame.iloc[0].tolist() == ["'=A", "2024-01-02T10:00:00Z", 8, 20, 10, 1013]
    assert frame.o3_ugm3.count() == 1


def test_a_workbook_with_a_sheet_a_station_and_one_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Checked in 2024"])
    day = datetime.fromisoformat("2024-07-13")
    for title in ("North", "South"):
        sheet = book.create_sheet(title)
        for row in (
            ["Date", "Hour", "O3 (ppb)"],
            [day, time(22, 59, 58), 10],
            [day, timedelta(days=1), "20,5"],
        ):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    found = readings(tmp_path / "book.xlsx", "--timezone", "UTC", "--stamp", "end", "--station", "south")
    assert found == [("south", "07-13 22", 19.96), ("south", "07-13 23", 40.91)]


def test_tidy_parquet(tmp_path):
    times = pd.date_range("2024-07-13 12:00", periods=2, freq="h", tz="Europe/Warsaw")
    pd.DataFrame({"station": "a", "time": times, "o3_ugm3": [80.5, 91]}).to_parquet(tmp_path / "a.parquet")
    assert readings(tmp_path / "a.parquet") == TWO


def test_files_past_the_limit_or_cut_short_are_refused(tmp_path, monkeypatch):
    text = b"time,o3\n" + b"2024-07-13 10:00,80\n" * 1000
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", text)
    for content in (gzip.compress(text), packed.getvalue()):
        assert "cut short" in refusal(saved(tmp_path, content[:-30]), *PLAIN)
    monkeypatch.setattr(files, "MOST_BYTES", 10_000)
    for content in (text, gzip.compress(text), gzip.compress(text) + gzip.compress(b"\n"), packed.getvalue()):
        assert "the limit for one file" in refusal(saved(tmp_path, content), *PLAIN)


def test_a_stray_cell_in_a_far_corner_is_refused_before_it_fills_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ1000000"] = 1
    book.save(tmp_path / "book.xlsx")
    assert "past the limit" in refusal(tmp_path / "book.xlsx")


def test_a_status_of_unknown_meaning_is_reported_and_a_class_of_air_quality_is_none(tmp_path):
    path = saved(tmp_path, "time,o3,qc,Air quality\n2024-07-13 10:00,1,0,Good\n2024-07-13 11:00,190,1,Bad\n")
    assert "status '0', '1' were kept" in cli("import", path, "--print", *PLAIN).stderr
    assert len(readings(path, *PLAIN)) == 2
    assert readings(path, *PLAIN, "--invalid", "1") == [("a", "07-13 10", 1)]


@pytest.mark.parametrize(("zone", "hour"), [("UTC", 10), ("UTC + 2", 8), ("GMT-0300", 13), ("GMT/BST", None)])
def test_a_zone_in_the_header_counts_if_it_is_plain(tmp_path, zone, hour):
    path = saved(tmp_path, f"Start ({zone}),o3\n2024-07-13 10:00,1\n")
    if hour:
        assert readings(path, *PLAIN[4:]) == [("a", f"07-13 {hour:02}", 1)]
    else:
        assert "--timezone" in refusal(path, *PLAIN[4:])


def test_two_stations_of_one_name_are_not_taken_for_one(tmp_path):
    path = saved(
        tmp_path,
        "location_id,location_name,parameter,value,unit,datetimeUtc,latitude,longitude\n"
        "7,Centro,o3,80,µg/m³,2024-07-13T11:00:00Z,40.4,-3.7\n"
        "8,Centro,o3,91,µg/m³,2024-07-13T12:00:00Z,37.4,-6.0\n",
    )
    assert "km from the first row of 'Centro'" in refusal(path)
    assert readings(path, "--station-column", "location_id") == [("7", "07-13 10", 80), ("8", "07-13 11", 91)]
