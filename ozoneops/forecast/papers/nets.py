"""Nets with one hidden layer, of mixed shapes, trained side by side by BFGS with early stopping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ozoneops.forecast.panel import Floats, Ints
from ozoneops.forecast.papers.activations import ACTIVATIONS, OUTPUT_OFFSET_AND_GAIN, SPREAD
from ozoneops.forecast.papers.bfgs import Bfgs

STEPS_A_CHECK = 5
PATIENCE = 1 / 3  # the share of its steps that a net may take without a lower validation error
DECAY = 0.5  # the squared weights count as much as this many squared errors of typical size
HEADROOM = 1.5  # no net gives more than this times the highest ozone that it was first trained on
MARGIN = 0.1  # inputs are held within their training range, widened by this share at each end
BLOCK = 2**18  # hidden values that are worked on at once, so that they stay in the cache


class Shape(NamedTuple):
    size: int
    hidden: str
    output: str
    inputs: tuple[bool, ...]


@dataclass(frozen=True)
class Nets:
    """Every field is over `net` first. A weight of exactly 0 is a connection that the net lacks."""

    hidden: NDArray[np.str_]
    output: NDArray[np.str_]
    weights: Floats  # each unit's inputs and bias, then the output neuron's units and bias
    centre: Floats  # [net, input], as are the next three
    spread: Floats
    low: Floats
    high: Floats
    ceiling: Floats
    validation_mse: Floats

    @classmethod
    def untrained(cls, shapes: Sequence[Shape], units: int, x: Floats, y: Floats, seed: int) -> Self:
        """With room for `units`, scaled for these data. All start alike, so that shapes compete fairly."""
        size, hidden, output, inputs = (np.array(part) for part in zip(*shapes, strict=True))
        has_unit = np.arange(units) < size[:, None]
        inner = has_unit[:, :, None] & _with_bias(inputs)[:, None]
        present = np.hstack([inner.reshape(len(shapes), -1), _with_bias(has_unit)])
        weights = present * np.random.default_rng(seed).normal(0, 0.3, [present.shape[1]]).astype(np.float32)
        spread = x.std(0)
        scales = x.mean(0), np.where(spread > 1e-3, spread, 1), x.min(0), x.max(0), HEADROOM * max(y.max(), 1)
        repeated = (np.repeat(np.array([scale], np.float32), len(shapes), 0) for scale in (*scales, np.inf))
        return cls(hidden, output, weights, *repeated)

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray]) -> Self:
        return cls(*(arrays[field.name] for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, which: list[int] | NDArray | tuple[slice, int]) -> Self:
        return type(self)(*(part[which] for part in vars(self).values()))

    def shape(self, net: int) -> Shape:
        inner, _ = _layers(torch.tensor(self.weights[[net]] != 0), self.centre.shape[1] + 1)
        inputs = tuple(inner[0, 0, :-1].tolist())
        return Shape(int(self._sizes()[net]), str(self.hidden[net]), str(self.output[net]), inputs)

    def predict(self, x: Floats) -> Floats:
        """[net, row] from [net, row, input], or from [row, input] for all. NaN where an input is NaN."""
        order = self._order()
        nets = self[order]
        batch = nets._batch(x[order] if x.ndim == 3 else x)
        ozone = batch.outputs(torch.from_numpy(nets.weights)).clamp(0, 1).numpy() * nets.ceiling[:, None]
        return ozone[np.argsort(order)]

    def predict_issues(self, x: Floats) -> Floats:
        """[issue, net, lead] from [issue, net, lead, input]."""
        issues, nets, leads, inputs = x.shape
        ozone = self.predict(x.swapaxes(0, 1).reshape(nets, issues * leads, inputs))
        return ozone.reshape(nets, issues, leads).swapaxes(0, 1)

    def trained(
        self, x: Floats, y: Floats, training: Sequence[Ints], validation: Sequence[Ints], steps: int
    ) -> Self:
        """Go on from the present weights, each net on its own rows, and keep the best by validation error."""
        order = self._order()
        columns = np.ascontiguousarray(x.T)
        seen = [columns.take(np.concatenate(rows), 1) for rows in zip(training, validation, strict=True)]
        low, high = np.array([own.min(1) for own in seen]), np.array([own.max(1) for own in seen])
        nets = replace(self, low=low - MARGIN * (high - low), high=high + MARGIN * (high - low))[order]
        batches = (nets._lesson(x, y, [rows[net] for net in order]) for rows in (training, validation))
        weights, error = _train(torch.from_numpy(nets.weights), *batches, steps=steps)
        nets = replace(nets, weights=weights.numpy(), validation_mse=error.numpy() * nets.ceiling**2)
        return nets[np.argsort(order)]

    def _order(self) -> Ints:
        return np.lexsort((self._sizes(), self.output, self.hidden))

    def _sizes(self) -> Ints:
        _, outer = _layers(torch.tensor(self.weights), self.centre.shape[1] + 1)
        return (outer[:, 0, :-1] != 0).sum(1).numpy()

    def _batch(self, x: Floats) -> "_Batch":
        low, high, centre, spread = (
            torch.from_numpy(part)[..., None] for part in (self.low, self.high, self.centre, self.spread)
        )
        scaled = torch.ones(len(self), x.shape[-1] + 1, x.shape[-2])
        scaled[:, :-1] = torch.tensor(x).mT
        scaled[:, :-1].clamp_(low, high).sub_(centre).div_(spread)
        return _Batch(self.hidden, self.output, self._sizes(), scaled)

    def _lesson(self, x: Floats, y: Floats, rows: Sequence[Ints]) -> "_Lesson":
        index, real = _padded(rows)
        target, share = y[index] / self.ceiling[:, None], real / real.sum(1, keepdims=True)
        present = torch.from_numpy(self.weights != 0).float()
        batch = self._batch(x.take(index, 0))
        return _Lesson(batch, torch.from_numpy(target).float(), torch.from_numpy(share).float(), present)


@dataclass(frozen=True)
class _Batch:
    """Nets in the order of their activations and sizes, with their scaled inputs."""

    hidden: NDArray[np.str_]
    output: NDArray[np.str_]
    size: Ints
    x: Tensor  # [net, input and 1, row]

    def keep(self, which: Tensor) -> "_Batch":
        return _Batch(*(part[which.numpy()] for part in vars(self).values()))

    def passes(self, weights: Tensor) -> Iterator[tuple[slice, Tensor, Tensor, Tensor, Tensor]]:
        """By block of like nets: the hidden layer's values and slopes, then the output's."""
        inner, outer = _layers(weights, self.x.shape[1])
        changes = (self.hidden[1:] != self.hidden[:-1]) | (self.output[1:] != self.output[:-1])
        most = max(1, BLOCK // max(1, inner.shape[1] * self.x.shape[2]))
        for first, last in pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(weights)]):
            offset, gain = OUTPUT_OFFSET_AND_GAIN[self.output[first]]
            for start in range(first, last, most):
                block = slice(start, min(start + most, last))
                size = self.size[block].max()
                units, slopes = ACTIVATIONS[self.hidden[first]](torch.bmm(inner[block, :size], self.x[block]))
                last_layer = outer[block]
                total = torch.bmm(last_layer[..., :size], units).add_(last_layer[..., -1:])
                output, slope = ACTIVATIONS[self.output[first]](total.mul_(gain).add_(offset)[:, 0])
                yield block, units, slopes, output, slope * gain

    def outputs(self, weights: Tensor) -> Tensor:
        outputs = torch.empty(len(weights), self.x.shape[2])
        for block, _, _, output, _ in self.passes(weights):
            outputs[block] = output
        return outputs


@dataclass(frozen=True)
class _Lesson:
    batch: _Batch
    target: Tensor
    share: Tensor  # each row's share of its net's mean; 0 for padding
    present: Tensor

    def keep(self, which: Tensor) -> "_Lesson":
        return _Lesson(self.batch.keep(which), self.target[which], self.share[which], self.present[which])

    def mse(self, weights: Tensor) -> Tensor:
        return ((self.batch.outputs(weights).clamp_(0, 1) - self.target).square_() * self.share).sum(1)

    def loss_and_gradient(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Back-propagation by hand: autograd's bookkeeping would cost more than nets this small."""
        loss, gradient = torch.empty(len(weights)), torch.zeros_like(weights)
        _, outer = _layers(weights, self.batch.x.shape[1])
        inner_gradient, outer_gradient = _layers(gradient, self.batch.x.shape[1])
        for block, units, slopes, output, slope in self.batch.passes(weights):
            error = output - self.target[block]
            weighted = error * self.share[block]
            loss[block] = (weighted * error).sum(1)
            pull = weighted.mul_(slope)[:, None]
            size = units.shape[1]
            outer_gradient[block, :, :size] = torch.bmm(pull, units.mT)
            outer_gradient[block, :, -1] = pull.sum(2)
            inner_gradient[block, :size] = torch.bmm(
                torch.mul(slopes.expand_as(units), pull), self.batch.x[block].mT
            )
        inner_gradient *= outer[..., :-1].mT
        decay = DECAY * self.share[:, 0]
        loss = (loss / SPREAD**2 + decay * weights.square().sum(1)) / 2
        return loss, (gradient / SPREAD**2 + decay[:, None] * weights) * self.present


def _train(weights: Tensor, training: _Lesson, validation: _Lesson, *, steps: int) -> tuple[Tensor, Tensor]:
    best, lowest = weights.clone(), validation.mse(weights)
    running, waited = torch.arange(len(weights)), torch.zeros(len(weights))
    descent = Bfgs.start(training.loss_and_gradient, weights)
    for _ in range(steps // STEPS_A_CHECK):
        for _ in range(STEPS_A_CHECK):
            descent.step(training.loss_and_gradient)
        error = validation.mse(descent.point)
        better = error < lowest[running] * (1 - 1e-4)
        best[running[better]], lowest[running[better]] = descent.point[better], error[better]
        waited = torch.where(better, 0, waited + STEPS_A_CHECK)
        going = waited < PATIENCE * steps
        if not going.any():
            break
        if not going.all():
            running, waited, descent = running[going], waited[going], descent.keep(going)
            training, validation = training.keep(going), validation.keep(going)
    return best, lowest


def _layers(weights: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Views as [net, unit, input and bias] and [net, 1, unit and bias]."""
    units = (weights.shape[1] - 1) // (width + 1)
    return weights[:, : units * width].unflatten(1, (units, width)), weights[:, None, units * width :]


def _with_bias(present: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.pad(present, [(0, 0), (0, 1)], constant_values=True)


def _padded(rows: Sequence[Ints]) -> tuple[Ints, NDArray[np.bool_]]:
    """Lists of rows as one array, the shorter ones repeated, and which places are not repeats."""
    lengths = np.array([len(own) for own in rows])
    index = np.stack([np.resize(own, lengths.max()) for own in rows])
    return index, np.arange(lengths.max()) < lengths[:, None]
