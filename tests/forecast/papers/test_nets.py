from itertools import product

import numpy as np
import pytest
import torch

from ozoneops.forecast.papers.activations import ACTIVATIONS, OUTPUT_OFFSET_AND_GAIN
from ozoneops.forecast.papers.bfgs import Bfgs
from ozoneops.forecast.papers.nets import Nets, Shape

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3)).astype(np.float32)
Y = (60 + 25 * np.tanh(X[:, 0]) + 8 * X[:, 1] + RNG.normal(0, 1, 400)).astype(np.float32)
ALL = (True, True, True)


def trained(shapes, rows):
    return Nets.untrained(shapes, 6, X, Y, 0).trained(X, Y, rows, [np.arange(300, 400)] * len(rows), 15)


@pytest.mark.parametrize(
    ("name", "plain"),
    {
        "tanh": np.tanh,
        "logistic": lambda z: 1 / (1 + np.exp(-z)),
        "exponential": np.exp,
        "linear": lambda z: z,
        "inverse": lambda z: z / (z**2 + 0.25),
        "radial": lambda z: np.exp(-(z**2)),
    }.items(),
)
def test_an_activation_and_its_slope(name, plain):
    z = np.linspace(-3, 3, 13)
    value, slope = ACTIVATIONS[name](torch.tensor(z))
    np.testing.assert_allclose(value, plain(z), atol=1e-9)
    np.testing.assert_allclose(slope, (plain(z + 1e-6) - plain(z - 1e-6)) / 2e-6, atol=1e-6)


def test_the_gradient_matches_finite_differences_for_every_pair_of_activations():
    shapes = [Shape(3, *pair, (True, False, True)) for pair in product(ACTIVATIONS, OUTPUT_OFFSET_AND_GAIN)]
    nets = Nets.untrained(shapes, 4, X, Y, 0)
    lesson = nets._lesson(X, Y, [np.arange(100 + net) for net in range(len(nets))])
    weights = torch.from_numpy(nets.weights)
    direction = torch.randn(weights.shape, generator=torch.Generator().manual_seed(0)) * lesson.present
    ahead, behind = (lesson.loss_and_gradient(weights + step * direction)[0] for step in (1e-3, -1e-3))
    slope = (lesson.loss_and_gradient(weights)[1] * direction).sum(1)
    np.testing.assert_allclose(slope, (ahead - behind) / 2e-3, rtol=0.01, atol=0.01)


def test_bfgs_finds_the_bottom_of_rosenbrock_valleys():
    bottoms = torch.tensor([1.0, -0.5, 1.5])

    def valleys(point):
        point = point.clone().requires_grad_()
        loss = (bottoms - point[:, 0]) ** 2 + 100 * (point[:, 1] - point[:, 0] ** 2) ** 2
        return loss.detach(), torch.autograd.grad(loss.sum(), point)[0]

    descent = Bfgs.start(valleys, torch.zeros(3, 2))
    for _ in range(100):
        descent.step(valleys)
    np.testing.assert_allclose(descent.point[:, 0], bottoms, atol=1e-2)


def test_nets_in_a_batch_keep_their_shapes_and_learn_as_they_would_alone():
    shapes = [
        Shape(6, "tanh", "linear", ALL),
        Shape(2, "logistic", "exponential", (True, False, False)),
        Shape(4, "radial", "linear", ALL),
    ]
    rows = [np.arange(300), np.arange(120), np.arange(50, 250)]
    together = trained(shapes, rows)
    assert [together.shape(net) for net in range(3)] == shapes
    for net in range(3):
        alone = trained([shapes[net]], [rows[net]])
        np.testing.assert_allclose(together.predict(X)[net], alone.predict(X)[0], atol=0.1)


def test_early_stopping_never_leaves_a_net_worse_on_validation():
    good = trained([Shape(6, "tanh", "linear", ALL)], [np.arange(300)])
    misled = np.where(np.arange(400) < 300, Y[::-1], Y)
    after = good.trained(X, misled, [np.arange(300)], [np.arange(300, 400)], 60)
    np.testing.assert_array_equal(after.weights, good.weights)
    assert after.validation_mse[0] == pytest.approx(np.mean((good.predict(X)[0] - Y)[300:] ** 2), rel=1e-3)


def test_wild_inputs_give_bounded_ozone_and_missing_ones_none():
    net = trained([Shape(6, "exponential", "exponential", ALL)], [np.arange(300)])
    wild, missing = net.predict(np.float32([[1e6, 1e6, -1e6], [np.nan, 0, 0]]))[0]
    assert 0 <= wild <= 1.5 * Y.max()
    assert np.isnan(missing)
