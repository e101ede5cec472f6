import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from ozoneops.spreadsheet import as_text, csv_text, from_text


def test_formulas_become_text_and_numbers_stay_numbers():
    text = csv_text(["=name", "bias"], [["=1+1", -2.5], [" @SUM(A1)", float("nan")], ["Belsk", None]])
    assert text.splitlines() == ["'=name,bias", "'=1+1,-2.5", "' @SUM(A1),", "Belsk,"]


@given(st.text("='+-@\t\r\n ,\"a", min_size=1))
def test_any_text_comes_back_as_it_was(cell):
    [_, [written]] = csv.reader(io.StringIO(csv_text(["name"], [[cell]]), newline=""))
    assert written == as_text(cell)
    assert not written.lstrip().startswith(tuple("=+-@"))
    assert from_text(written) == cell
