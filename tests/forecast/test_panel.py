import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ozoneops.forecast.panel import Vintages

RECORDS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 20)), max_size=25)


@given(RECORDS, st.integers(0, 20), st.integers(0, 20))
def test_a_cell_reads_as_its_highest_ranking_record_that_had_arrived(records, asked_from, later):
    cell, since = np.array(records, np.int64).reshape(-1, 2).T
    vintages = Vintages.collect(4, cell, np.arange(len(records), dtype=np.float32), since, asked_from)
    at = asked_from + later
    arrived = {where: rank for rank, (where, when) in enumerate(records) if when <= at}
    expected = [arrived.get(where, np.nan) for where in range(-1, 4)]
    np.testing.assert_array_equal(vintages.value[vintages.entries(np.arange(-1, 4), at)], expected)
