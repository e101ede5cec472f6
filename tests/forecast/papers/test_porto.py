import numpy as np
import pytest

from ozoneops.forecast.papers import genetic, regimes
from ozoneops.forecast.papers.genetic import Effort, Regime, Search, Trials, breed, decode
from ozoneops.forecast.papers.nets import Nets, Shape

ALL = np.ones(8, bool)


def planted(variable, threshold, rows=1600):
    rng = np.random.default_rng(1)
    ranges = {"NO": (0, 40), "NO₂": (0, 80), "T": (0, 32), "RH": (20, 100), "WS": (0, 10)}
    made = {name: rng.uniform(*ends, rows) for name, ends in ranges.items()}
    below = 30 + 0.5 * made["NO"] + 0.3 * made["RH"]
    above = 130 - 0.6 * made["NO"] - 0.4 * made["RH"]
    ozone = np.where(made[variable] > threshold, above, below) + rng.normal(0, 2, rows)
    return regimes.inputs(made), ozone.astype(np.float32)


@pytest.mark.parametrize(("variable", "threshold", "span"), [("T", 17.5, 32), ("WS", 4.9, 10)])
def test_the_search_finds_a_planted_threshold(variable, threshold, span):
    model = Search(*planted(variable, threshold), ALL, Effort(300, 25), seed=0).evolve(20).fittest()
    assert regimes.INPUTS[model.variable] == variable
    assert model.threshold == pytest.approx(threshold, abs=0.02 * span)


def test_the_chromosome_reads_as_in_the_paper():
    bits = np.array([bit == "1" for bit in "110 00110011 01 111 11111111 11 110 01011110" if bit != " "])
    below, above = decode(bits, ALL, np.full(8, 1.0), np.full(8, 11.0))
    assert len(bits) == sum(genetic.GENES) == 37
    assert below == Regime(6, 3.0, False, Shape(8, "tanh", "linear", (True,) * 8))
    assert above.shape == Shape(7, "radial", "linear", (False, True, False, True, True, True, True, False))


def test_a_chromosome_names_only_inputs_that_the_station_has():
    has = np.array([False, True, False, True, False, False, False, False])
    for chromosome in np.random.default_rng(0).random((50, 37)) < 0.5:
        for regime in decode(chromosome, has, np.zeros(8), np.ones(8)):
            assert has[regime.variable]
            assert not (regime.shape.inputs & ~has).any()


def test_a_generation_is_twenty_elite_seventy_children_and_ten_mutants():
    rng = np.random.default_rng(0)
    ranked = rng.random((100, 37)) < 0.5
    np.testing.assert_array_equal(breed(ranked, rng)[:20], ranked[:20])
    assert breed(np.zeros((100, 37), bool), rng).any(1).tolist() == [False] * 90 + [True] * 10


def test_a_generation_is_one_batch_and_nothing_is_trained_twice(monkeypatch):
    x, y = planted("T", 17.5, 400)
    batches, train = [], Nets.trained
    monkeypatch.setattr(Nets, "trained", lambda nets, *rest: batches.append(len(nets)) or train(nets, *rest))
    shapes = [Shape(size, "tanh", "linear", (True,) * 8) for size in (1, 2, 3)]
    pairs = [(Regime(3, 15.0, False, shape), Regime(3, 15.0, True, shape)) for shape in shapes]
    trials = Trials(x, y, Effort(100, 10), 0)
    first = trials.rmse([pairs[0], pairs[1], pairs[0]])
    second = trials.rmse(pairs)
    assert batches == [4, 2]
    np.testing.assert_array_equal(first[:2], second[:2])


def test_zero_no_and_calm_air_leave_the_ratios_finite():
    x = regimes.inputs(
        {"NO": np.zeros(1), "NO₂": np.full(1, 30), "T": np.ones(1), "RH": np.zeros(1), "WS": np.zeros(1)}
    )
    np.testing.assert_allclose(x[0], [0, 30, 30, 1, 0, 0.2, 0, 1 / 0.3], rtol=1e-6)
