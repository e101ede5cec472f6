"""One generation of the regime search, against a loop over scikit-learn's MLPRegressor.

    python -m tests.benchmarks.papers ../shared/data/zurich

Both train the same nets on the same rows, on one thread. MLPRegressor has only two of the four
activations, so the generation is drawn with those. Times are CPU times.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from ozoneops.archive.panels import read_panel
from ozoneops.archive.readings import measured_spans
from ozoneops.archive.stations import active_sites
from ozoneops.columns import OZONE
from ozoneops.forecast.papers import genetic, regimes
from ozoneops.service.loading import AFTER_ALL
from ozoneops.service.study import folder_archive
from ozoneops.studies.regimes import EFFORT

RIVALS = {
    "L-BFGS, as many steps": {"solver": "lbfgs", "max_iter": EFFORT.steps},
    "Adam, early stopping": {"solver": "adam", "early_stopping": True, "learning_rate_init": 0.01},
}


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


def looped(trials, individuals, options):
    x, y = (trials.x - trials.x.mean(0)) / trials.x.std(0), (trials.y - trials.y.mean()) / trials.y.std()

    def squares(regime):
        rows, inputs = trials.rows(regime)[0], x[:, regime.shape.inputs]
        net = MLPRegressor(
            hidden_layer_sizes=[regime.shape.size], activation=regime.shape.hidden, random_state=0, **options
        )
        own = trials.validating & ((trials.x[:, regime.variable] > regime.threshold) == regime.above)
        return np.sum((net.fit(inputs[rows], y[rows]).predict(inputs[own]) - y[own]) ** 2)

    return trials.y.std() * np.sqrt(
        [sum(map(squares, pair)) / trials.validating.sum() for pair in individuals]
    )


def timed(name, work, *arguments):
    start = time.process_time()
    rmse = work(*arguments)
    seconds = time.process_time() - start
    print(f"{name:36}{seconds:6.2f} s   validation RMSE: mean {rmse.mean():.2f}, best {rmse.min():.2f}")


def main(folder):
    with folder_archive(Path(folder)) as archive:
        site = active_sites(archive)[0]
        panel = read_panel(archive, [site], measured_spans(archive)[site.id], AFTER_ALL)
    x = regimes.inputs({label: panel.latest(name)[0] for label, name in regimes.QUANTITIES.items()})
    y = panel.latest(OZONE)[0]
    has, complete = regimes.usable(x, y)
    trials = genetic.Trials(regimes.only(x[complete], has), y[complete], EFFORT, seed=0)
    individuals = generation(trials, has)
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        timed("one batch", trials.rmse, individuals)
        for name, options in RIVALS.items():
            timed(f"MLPRegressor, {name}", looped, trials, individuals, options)


if __name__ == "__main__":
    main(sys.argv[1])
