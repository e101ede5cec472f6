"""The Belsk and Racibórz paper's nets: every size and pair of activations, chosen on validation data."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.panel import Floats
from ozoneops.forecast.papers.nets import Nets, Shape

SIZES = range(4, 11)
FUNCTIONS = ("tanh", "logistic", "exponential", "linear")
SEARCH_ROWS, SEARCH_STEPS = 1500, 60
FINALISTS, FINAL_STEPS = 4, 150
REFIT_STEPS = 60


def search_net(x: Floats, y: Floats, validating: NDArray[np.bool_], seed: int = 0) -> Nets:
    """All 112 shapes train briefly on a sample. The best few go on with all rows, and one is kept."""
    shapes = [Shape(*shape, (True,) * x.shape[1]) for shape in product(SIZES, FUNCTIONS, FUNCTIONS)]
    nets = Nets.untrained(shapes, max(SIZES), x[~validating], y[~validating], seed)
    sample = np.random.default_rng(seed).permutation(np.flatnonzero(~validating))[:SEARCH_ROWS]
    nets = nets.trained(x, y, [sample] * len(nets), [np.flatnonzero(validating)] * len(nets), SEARCH_STEPS)
    finalists = refit(nets[np.argsort(nets.validation_mse)[:FINALISTS]], x, y, validating, FINAL_STEPS)
    return finalists[[int(finalists.validation_mse.argmin())]]


def refit(nets: Nets, x: Floats, y: Floats, validating: NDArray[np.bool_], steps: int = REFIT_STEPS) -> Nets:
    training, validation = ([np.flatnonzero(part)] * len(nets) for part in (~validating, validating))
    return nets.trained(x, y, training, validation, steps)
