"""The genetic algorithm that finds a regime model's threshold and the shapes of its nets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.panel import Floats, Ints
from ozoneops.forecast.papers.nets import Nets, Shape
from ozoneops.forecast.papers.regimes import RegimeModel

Bits = NDArray[np.bool_]

# Threshold variable and value, then for each net its activation, size and inputs: 37 bits.
GENES = (3, 8, 2, 3, 8, 2, 3, 8)
HIDDEN = ("logistic", "tanh", "inverse", "radial")
UNITS = 8
POPULATION, ELITISM, CROSSOVER, MUTATION = 100, 0.2, 0.7, 0.1
TOURNAMENT = 3
TRAINING_SHARE = 0.75
LEAST_REGIME_SHARE = 0.05  # of the training hours; the validation hours need only LEAST_ROWS
LEAST_ROWS = 12


class Effort(NamedTuple):
    generations: int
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
    flips = rng.random(mutants.shape) < 2 / sum(GENES)
    flips[np.arange(len(flips)), rng.integers(sum(GENES), size=len(flips))] = True
    return np.vstack([ranked[: round(ELITISM * POPULATION)], children, mutants ^ flips])


@dataclass
class Trials:
    """Trains the nets that a search asks for, and remembers each with its squared validation error."""

    x: Floats
    y: Floats
    effort: Effort
    seed: int
    tried: dict[Regime, tuple[float, Nets | None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.validating = validation_part(len(self.y))
        # One order for all nets, so that like candidates get like samples.
        order = np.random.default_rng(self.seed).permutation(len(self.y))
        self.parts = order[~self.validating[order]], order[self.validating[order]]

    def rows(self, regime: Regime) -> tuple[Ints, Ints] | None:
        """A bounded sample for training and one for early stopping, or None if a side is too rare."""
        above = [self.x[part, regime.variable] > np.float32(regime.threshold) for part in self.parts]
        training, validation = (min(side.sum(), (~side).sum()) for side in above)
        if training < LEAST_REGIME_SHARE * len(above[0]) or validation < LEAST_ROWS:
            return None
        own = [part[side == regime.above] for part, side in zip(self.parts, above, strict=True)]
        return own[0][: self.effort.rows], own[1][: self.effort.rows // 2]

    def rmse(self, individuals: list[tuple[Regime, Regime]]) -> NDArray[np.float64]:
        """Over all validation hours. The nets not yet tried are trained as one batch."""
        new = {
            regime: self.rows(regime) for pair in individuals for regime in pair if regime not in self.tried
        }
        self.tried |= dict.fromkeys(new, (np.inf, None))
        if viable := {regime: rows for regime, rows in new.items() if rows is not None}:
            self._train(viable)
        squares = [self.tried[below][0] + self.tried[above][0] for below, above in individuals]
        return np.sqrt(np.array(squares) / self.validating.sum())

    def _train(self, rows: dict[Regime, tuple[Ints, Ints]]) -> None:
        variable, threshold, above, shapes = zip(*rows, strict=True)
        training, validation = zip(*rows.values(), strict=True)
        nets = Nets.untrained(shapes, UNITS, self.x[self.parts[0]], self.y[self.parts[0]], self.seed)
        nets = nets.trained(self.x, self.y, training, validation, self.effort.steps)
        x, y = self.x[self.validating], self.y[self.validating]
        own = (x[:, variable] > np.float32(threshold)) == above
        squares = np.sum((nets.predict(x) - y) ** 2, axis=1, where=own.T)
        self.tried |= {regime: (squares[net], nets[[net]]) for net, regime in enumerate(rows)}


def search(
    x: Floats,
    y: Floats,
    has: Bits,
    effort: Effort,
    seed: int,
    on_generation: Callable[[], None] = lambda: None,
) -> RegimeModel | None:
    """The fittest model for complete rows in order of time, or None if no threshold divides them."""
    rng, trials = np.random.default_rng(seed), Trials(x, y, effort, seed)
    low, high = x[~trials.validating].min(0), x[~trials.validating].max(0)
    population = rng.random((POPULATION, sum(GENES))) < 0.5
    for _ in range(effort.generations):
        rmse = trials.rmse([decode(chromosome, has, low, high) for chromosome in population])
        population = breed(population[np.argsort(rmse, kind="stable")], rng)
        on_generation()
    fittest = decode(population[0], has, low, high)
    nets = [net for regime in fittest if (net := trials.tried[regime][1]) is not None]
    if not nets:
        return None
    model = RegimeModel(fittest[0].variable, fittest[0].threshold, Nets.join(nets))
    return model.refitted(x, y, trials.validating)
