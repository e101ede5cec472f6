"""One generation of the regime search, against a loop over scikit-learn's MLPRegressor.

    python -m tests.benchmarks.papers ../shared/data/zurich

Both train the same nets on the same rows, on one thread. MLPRegressor has only two of the four
activations, so the generation is drawn with those. It uses L-BFGS, its fastest solver at this size,
with as many steps. Times are CPU times, the median of three. The error is that of every fifth day,
which neither sees.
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
from ozoneops.forecast.papers.station_fits import validation_days
from ozoneops.studies.regimes import EFFORT
from tests.panels import folder_panel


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


def batched(trials, nets):
    return trials.train(trials.viable(nets)).predict


def looped(trials, nets):
    def scaled(x, regime):
        return ((x - centre) / spread)[:, regime.shape.inputs]

    centre, spread, level, swing = trials.x.mean(0), trials.x.std(0), trials.y.mean(), trials.y.std()
    fitted = {}
    for regime, (rows, _) in trials.viable(nets).items():
        net = MLPRegressor(
            hidden_layer_sizes=[regime.shape.size],
            activation=regime.shape.hidden,
            solver="lbfgs",
            max_iter=EFFORT.steps,
            random_state=0,
        )
        fitted[regime] = net.fit(scaled(trials.x[rows], regime), (trials.y[rows] - level) / swing)
    return lambda x: np.array(
        [level + swing * net.predict(scaled(x, regime)) for regime, net in fitted.items()]
    )


def measure(train, trials, nets, x, y):
    start = time.process_time()
    predict = train(trials, nets)
    seconds = time.process_time() - start
    own = np.array([(x[:, regime.variable] > regime.threshold) == regime.above for regime in nets])
    rmse = np.sqrt((own * (predict(x) - y) ** 2).reshape(genetic.POPULATION, -1).sum(1) / len(y))
    return seconds, rmse.mean(), rmse.min()


def main(folder):
    panel = folder_panel(Path(folder))
    x = regimes.inputs({label: panel.latest(name)[0] for label, name in regimes.QUANTITIES.items()})
    y = panel.latest(OZONE)[0]
    has, complete = regimes.usable(x, y)
    x, y = regimes.only(x[complete], has), y[complete]
    unseen = validation_days(np.asarray(panel.hours)[complete])
    trials = genetic.Trials(x[~unseen], y[~unseen], EFFORT, seed=0)
    nets = [regime for pair in generation(trials, has) for regime in pair]
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        for name, train in {"one batch": batched, "MLPRegressor loop": looped}.items():
            seconds, mean, best = sorted(
                measure(train, trials, nets, x[unseen], y[unseen]) for _ in range(3)
            )[1]
            print(f"{name:18}{seconds:6.2f} s   RMSE: mean {mean:.2f}, best {best:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
