"""Histogram gradient boosting on the ridge's errors, pooled over stations and leads.

The trees are kept as full binary trees in arrays, so a forecast needs only numpy.
"""

from typing import TYPE_CHECKING

import numpy as np

from ozoneops.forecast.arrays import mean, or_else
from ozoneops.forecast.lessons import Lessons
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats
from ozoneops.forecast.samples import Samples

if TYPE_CHECKING:
    from sklearn.ensemble import HistGradientBoostingRegressor

MIN_DAYS = 45

_DEPTH = 6
_MOST_TREES = 100
_MOST_CASES = 60_000
_CASES_AT_ONCE = 256


def fit(lessons: Lessons, ridge: Floats) -> State:
    from sklearn.ensemble import HistGradientBoostingRegressor

    samples = lessons.samples
    known = np.argwhere(np.isfinite(lessons.observed))
    count = min(_MOST_CASES, len(known) // 4, int(50 * lessons.worth))
    # Drawn by weight, because weights make scikit-learn's binning take longer than its boosting.
    turn = np.random.default_rng(0).exponential(size=len(known)) / lessons.weight[known[:, 0]]
    row, lead = known[np.sort(np.argpartition(turn, count)[:count])].T
    table = np.column_stack([samples.now[row], samples.ahead[row, lead], ridge[row, lead]])
    model = HistGradientBoostingRegressor(
        learning_rate=0.07,
        max_iter=int(min(_MOST_TREES, 15 + lessons.worth / 15)),
        max_depth=_DEPTH,
        min_samples_leaf=max(20, int(count / lessons.days / 2)),
        max_features=0.3,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )
    # In units of each lead's error, and damped in the first hours, which have little in common with the rest.
    error = lessons.observed - ridge
    spread = np.sqrt(or_else(mean(error**2, 0), 1)) + 0.01
    unit = np.minimum(spread / np.median(spread), 1)
    model.fit(table, (error / unit)[row, lead])
    return as_arrays(model) | {"unit": unit**1.5}


def as_arrays(model: "HistGradientBoostingRegressor") -> State:
    """Node i has the children 2i and 2i + 1, from the root at 1. An early leaf is copied downwards."""
    # scikit-learn has no public way to read these trees.
    trees = [predictor.nodes for (predictor,) in model._predictors]
    feature = np.zeros((len(trees), 2**_DEPTH), np.int32)
    threshold = np.zeros((len(trees), 2**_DEPTH), np.float32)
    leaf = np.zeros((len(trees), 2**_DEPTH), np.float32)
    for tree, nodes in enumerate(trees):
        level = np.zeros(1, int)
        for depth in range(_DEPTH):
            here = nodes[level]
            feature[tree, 2**depth : 2 ** (depth + 1)] = here["feature_idx"]
            threshold[tree, 2**depth : 2 ** (depth + 1)] = here["num_threshold"]
            level = np.where(here["is_leaf"], level, [here["left"], here["right"]]).T.ravel()
        leaf[tree] = nodes[level]["value"]
    leaf[0] += model._baseline_prediction.item()
    return {"feature": feature, "threshold": threshold, "leaf": leaf}


def predict(state: State, samples: Samples, ridge: Floats) -> dict[str, Floats]:
    now = np.broadcast_to(samples.now[:, None], (*ridge.shape, samples.now.shape[1]))
    table = np.concatenate([now, samples.ahead, ridge[..., None]], axis=-1).reshape(ridge.size, -1)
    parts = [
        walk(state, table[start : start + _CASES_AT_ONCE]) for start in range(0, len(table), _CASES_AT_ONCE)
    ]
    return {"trees": ridge + state["unit"] * np.concatenate(parts).reshape(ridge.shape)}


def walk(state: State, table: Floats) -> Floats:
    trees, width = state["leaf"].shape
    first = np.arange(trees) * width
    row = np.arange(len(table))[:, None] * table.shape[1]
    node = np.ones((len(table), trees), np.int64)
    for _ in range(_DEPTH):
        at = node + first
        node += node + (table.take(row + state["feature"].take(at)) > state["threshold"].take(at))
    return state["leaf"].take(node + (first - width)).sum(1)
