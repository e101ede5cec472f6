"""The genetic algorithm that finds a regime model's threshold and the shapes of its nets."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.panel import Floats, Ints
from ozoneops.forecast.papers.nets import Nets, Shape
from ozoneops.forecast.papers.regimes import LEAST_ROWS, RegimeModel

Bits = NDArray[np.bool_]

# Threshold variable and value, then for each net its activation, size and inputs: 37 bits.
GENES = (3, 8, 2, 3, 8, 2, 3, 8)
# The first generation's nets get most inputs. With half of them, which inputs a net happened to draw
# would outweigh its threshold, and the right variable could die out.
FIRST_ODDS = (0.5, 0.5, 0.5, 0.5, 0.9, 0.5, 0.5, 0.9)
HIDDEN = ("logistic", "tanh", "inverse", "radial")
UNITS = 8
POPULATION, ELITISM, CROSSOVER, MUTATION = 100, 0.2, 0.7, 0.1
TOURNAMENT = 2
MOST_NUDGE = 16
TRAINING_SHARE = 0.75
LEAST_REGIME_SHARE = 0.05  # of the training hours; the validation hours need only LEAST_ROWS


class Effort(NamedTuple):
    rows: int  # that a candidate net trains on; the winner then gets all
    steps: int


class Regime(NamedTuple):
    """One side of a threshold, and the net for it."""

    variable: int
    threshold: float
    above: bool
    shape: Shape


def validation_part(rows: int) -> Bits:
    """The paper's split by time: the last quarter validates."""
    return np.arange(rows) >= int(rows * TRAINING_SHARE)


def decode(chromosome: Bits, has: Bits, low: Floats, high: Floats) -> tuple[Regime, Regime]:
    """The paper's Figure 2 and equation 2. A variable that the station lacks maps to one that it has."""
    genes = np.split(chromosome, np.cumsum(GENES)[:-1])
    numbers = [int(gene @ 2 ** np.arange(len(gene))[::-1]) for gene in genes]
    variable = numbers[0] if has[numbers[0]] else int(np.flatnonzero(has)[numbers[0] % has.sum()])
    threshold = float(low[variable] + numbers[1] / 255 * (high[variable] - low[variable]))

    def regime(above: bool, at: int) -> Regime:
        shape = Shape(
            numbers[at + 1] + 1, HIDDEN[numbers[at]], "linear", tuple((genes[at + 2] & has).tolist())
        )
        return Regime(variable, threshold, above, shape)

    return regime(False, 2), regime(True, 5)


def breed(ranked: Bits, rng: np.random.Generator) -> Bits:
    """The next generation from one in order of fitness: its elite, children of two, and mutants."""

    def parents(share: float) -> Bits:
        return ranked[rng.integers(POPULATION, size=(round(share * POPULATION), TOURNAMENT)).min(1)]

    mothers, fathers, mutants = parents(CROSSOVER), parents(CROSSOVER), parents(MUTATION)
    children = np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)
    return np.vstack([ranked[: round(ELITISM * POPULATION)], children, _mutated(mutants, rng)])


def _mutated(chromosomes: Bits, rng: np.random.Generator) -> Bits:
    """Half have bits flipped. Half have their threshold nudged, since 127 and 128 share no bit."""
    flipped, nudged = np.split(chromosomes.copy(), 2)
    flips = rng.random(flipped.shape) < 2 / sum(GENES)
    flips[np.arange(len(flips)), rng.integers(sum(GENES), size=len(flips))] = True
    value = nudged[:, GENES[0] : GENES[0] + GENES[1]]
    nudges = rng.integers(1, MOST_NUDGE + 1, (len(value), 1)) * rng.choice([-1, 1], (len(value), 1))
    value[:] = np.unpackbits((np.packbits(value, 1) + nudges).astype(np.uint8), 1)
    return np.vstack([flipped ^ flips, nudged])


@dataclass
class Trials:
    """Trains the nets that a search asks for, and remembers the squared error of each."""

    x: Floats
    y: Floats
    effort: Effort
    seed: int
    tried: dict[Regime, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.validating = validation_part(len(self.y))
        # One order for all nets, so that like candidates get like samples.
        order = np.random.default_rng(self.seed).permutation(len(self.y))
        self.training, self.validation = order[~self.validating[order]], order[self.validating[order]]
        # Validation hours alone may be of one season, and would stop a net before it had learned the rest.
        self.judged = np.column_stack([self.training[: len(self.validation)], self.validation]).ravel()

    def rows(self, regime: Regime) -> tuple[Ints, Ints] | None:
        """A bounded sample for training and one for early stopping, or None if a side is too rare."""
        own = (self.x[:, regime.variable] > np.float32(regime.threshold)) == regime.above
        share, validation = own[self.training].mean(), own[self.validation]
        if (
            min(share, 1 - share) < LEAST_REGIME_SHARE
            or min(validation.sum(), (~validation).sum()) < LEAST_ROWS
        ):
            return None
        training, judged = (part[own[part]] for part in (self.training, self.judged))
        return training[: self.effort.rows], judged[: self.effort.rows // 2]

    def train(self, rows: dict[Regime, tuple[Ints, Ints]]) -> Nets:
        shapes, training = [regime.shape for regime in rows], self.training
        nets = Nets.untrained(shapes, UNITS, self.x[training], self.y[training], self.seed)
        own_training, own_validation = zip(*rows.values(), strict=True)
        return nets.trained(self.x, self.y, own_training, own_validation, self.effort.steps)

    def viable(self, regimes: Iterable[Regime]) -> dict[Regime, tuple[Ints, Ints]]:
        return {regime: rows for regime in regimes if (rows := self.rows(regime)) is not None}

    def rmse(self, individuals: list[tuple[Regime, Regime]]) -> NDArray[np.float64]:
        """Over the validation hours and as many training hours. Nets not yet tried train as one batch."""
        new = {regime: np.inf for pair in individuals for regime in pair if regime not in self.tried}
        self.tried |= new
        if viable := self.viable(new):
            variable, threshold, above, _ = zip(*viable, strict=True)
            x, y = self.x[self.judged], self.y[self.judged]
            own = (x[:, variable] > np.array(threshold, np.float32)) == above
            squares = np.sum((self.train(viable).predict(x) - y) ** 2, axis=1, where=own.T)
            self.tried |= zip(viable, squares.tolist(), strict=True)
        sums = [self.tried[below] + self.tried[above] for below, above in individuals]
        return np.sqrt(np.array(sums) / len(self.judged))


class Search:
    """One run on complete rows in order of time. It can be carried on in stages, and between processes."""

    def __init__(self, x: Floats, y: Floats, has: Bits, effort: Effort, seed: int) -> None:
        self.trials, self.rng = Trials(x, y, effort, seed), np.random.default_rng(seed)
        training = x[~self.trials.validating]
        self.ranges = has, training.min(0), training.max(0)
        self.population = self.rng.random((POPULATION, sum(GENES))) < np.repeat(FIRST_ODDS, GENES)

    def evolve(self, generations: int) -> Self:
        for _ in range(generations):
            rmse = self.trials.rmse([decode(chromosome, *self.ranges) for chromosome in self.population])
            self.population = breed(self.population[np.argsort(rmse, kind="stable")], self.rng)
        return self

    def fittest(self) -> RegimeModel | None:
        """Trained on all its rows. None if no threshold that was tried divides them."""
        trials, pair = self.trials, decode(self.population[0], *self.ranges)
        if not (rows := trials.viable(pair)):
            return None
        model = RegimeModel(pair[0].variable, pair[0].threshold, trials.train(rows))
        return model.refitted(trials.x, trials.y, trials.validating)
