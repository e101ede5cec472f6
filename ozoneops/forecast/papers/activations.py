"""The papers' activation functions. Each gives its value and its slope, and may overwrite its argument."""

from collections.abc import Callable
from math import atanh, log

import torch
from torch import Tensor

ONE = torch.tensor(1.0)


def _tanh(z: Tensor) -> tuple[Tensor, Tensor]:
    value = z.mul_(2).sigmoid_().mul_(2).sub_(1)  # several times faster than torch.tanh on AMD processors
    return value, torch.addcmul(ONE, value, value, value=-1)


def _logistic(z: Tensor) -> tuple[Tensor, Tensor]:
    value = z.sigmoid_()
    return value, torch.addcmul(value, value, value, value=-1)


def _exponential(z: Tensor) -> tuple[Tensor, Tensor]:
    value = z.clamp_(-20, 20).exp_()
    return value, value


def _linear(z: Tensor) -> tuple[Tensor, Tensor]:
    return z, ONE


def _inverse(z: Tensor) -> tuple[Tensor, Tensor]:
    """1/z with its pole rounded off, as z/(z² + ¼): otherwise one unlucky hour would forecast infinity."""
    damped = torch.addcmul(ONE / 4, z, z).reciprocal_()
    value = z.mul_(damped)
    return value, damped.addcmul_(value, value, value=-2)


def _radial(z: Tensor) -> tuple[Tensor, Tensor]:
    value = z.clamp_(-6, 6).square().neg_().exp_()
    return value, z.mul_(value).mul_(-2)


ACTIVATIONS: dict[str, Callable[[Tensor], tuple[Tensor, Tensor]]] = {
    "tanh": _tanh,
    "logistic": _logistic,
    "exponential": _exponential,
    "linear": _linear,
    "inverse": _inverse,
    "radial": _radial,
}

# An output neuron works on ozone scaled into 0 to 1, where it is typically about LEVEL ± SPREAD.
# These offsets and gains give each function that level and that slope at 0, so one start suits all.
LEVEL, SPREAD = 0.2, 0.1
OUTPUT_OFFSET_AND_GAIN = {
    "tanh": (atanh(LEVEL), SPREAD / (1 - LEVEL**2)),
    "logistic": (log(LEVEL / (1 - LEVEL)), SPREAD / (LEVEL * (1 - LEVEL))),
    "exponential": (log(LEVEL), SPREAD / LEVEL),
    "linear": (LEVEL, SPREAD),
}
