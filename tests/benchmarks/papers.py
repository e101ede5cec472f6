"""One generation of the regime search, against a loop over scikit-learn's MLPRegressor.

    python -m tests.benchmarks.papers ../shared/data/zurich

Both train the same nets on the same rows, on one thread. MLPRegressor has only two of the four
activations, so the generation is drawn with those. It uses L-BFGS, its fastest solver at this size,
with as many steps. Times are CPU times, the median of three.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from ozoneops.columns import OZONE
from ozoneops.forecast.papers import genetic, regimes
from ozoneops.service.loading import folder_panel
from ozoneops.studies.regimes import EFFORT


def generation(trials, has):
    """A hundred random individuals, each with two regimes worth training."""
    rng, individuals = np.random.default_rng(0), []
    while len(individuals) < genetic.POPULATION:
        pair = genetic.decode(rng.random(sum(genetic.GENES)) < 0.5, has, trials.x.min(0), trials.x.max(0))
        if trials.rows(pair[0]) and all(
            r.shape.hidden in ("logistic", "tanh") and any(r.shape.inputs) for r in pair
        ):
            individuals.append(pair)
    return individuals


def batched(trials, individuals):
    trials.tried.clear()
    return trials.rmse(individuals)


def looped(trials, individuals):
    x, y = (trials.x - trials.x.mean(0)) / trials.x.std(0), (trials.y - trials.y.mean()) / trials.y.std()

    def squares(regime):
        rows, inputs = trials.rows(regime)[0], x[:, regime.shape.inputs]
        net = MLPRegressor(
            hidden_layer_sizes=[regime.shape.size],
            activation=regime.shape.hidden,
            solver="lbfgs",
            max_iter=EFFORT.steps,
            random_state=0,
        )
        own = trials.judged[(trials.x[trials.judged, regime.variable] > regime.threshold) == regime.above]
        return np.sum((net.fit(inputs[rows], y[rows]).predict(inputs[own]) - y[own]) ** 2)

    return trials.y.std() * np.sqrt([sum(map(squares, pair)) / len(trials.judged) for pair in individuals])


def timed(work, *arguments):
    start = time.process_time()
    rmse = work(*arguments)
    return time.process_time() - start, rmse.mean(), rmse.min()


def main(folder):
    panel = folder_panel(Path(folder))
    x = regimes.inputs({label: panel.latest(name)[0] for label, name in regimes.QUANTITIES.items()})
    y = panel.latest(OZONE)[0]
    has, complete = regimes.usable(x, y)
    trials = genetic.Trials(regimes.only(x[complete], has), y[complete], EFFORT, seed=0)
    individuals = generation(trials, has)
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        for name, work in {"one batch": batched, "MLPRegressor loop": looped}.items():
            seconds, mean, best = sorted(timed(work, trials, individuals) for _ in range(3))[1]
            print(f"{name:18}{seconds:6.2f} s   RMSE: mean {mean:.2f}, best {best:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
