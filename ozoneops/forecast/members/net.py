"""Small recurrent nets over the leads, pooled over stations, in two kinds whose errors differ.

Beside the forecast they give how far below and above it the 5% and 95% points lie.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ozoneops.forecast.lessons import Lessons
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats
from ozoneops.forecast.samples import Samples
from ozoneops.forecast.state import nest, part

MIN_DAYS = 21

_WIDTH = 48
_BATCH = 64
_RATE = 6e-3
_DROPOUT = 0.15
_ROWS_AT_ONCE = 512


class _Kind(NamedTuple):
    corrects_ridge: bool  # or else finds its own way from persistence
    steps_a_day: float
    most_steps: int
    decay: float  # of the weights, after 1,000 days' worth of history; the less there is, the more
    noise: float  # on the features, which keeps a net from knowing the training days by heart

    def start(self, samples: Samples, ridge: Floats) -> Floats:
        return ridge if self.corrects_ridge else samples.reference


_CORRECTING = _Kind(corrects_ridge=True, steps_a_day=0.3, most_steps=600, decay=1.3, noise=0.2)
_FREE = _Kind(corrects_ridge=False, steps_a_day=0.6, most_steps=1300, decay=0.55, noise=0.1)
# Each net, and the worth of history from which it is fitted.
_NETS = ((_FREE, 0), (_CORRECTING, 0), (_FREE, 400), (_CORRECTING, 1200))


class _Net(nn.Module):
    def __init__(self, now: int, ahead: int) -> None:
        super().__init__()
        self.situation = nn.Sequential(
            nn.Dropout(_DROPOUT / 2),
            nn.Linear(now, 96),
            nn.SiLU(),
            nn.Dropout(_DROPOUT),
            nn.Linear(96, 3 * _WIDTH),
        )
        self.hour = nn.Linear(ahead + 1, _WIDTH)
        self.memory = nn.LSTM(_WIDTH, _WIDTH)
        self.out = nn.Linear(_WIDTH, 3)
        self.direct = nn.Linear(_WIDTH, 3)

    def forward(self, now: Tensor, ahead: Tensor, start: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The change to the forecast that it starts from, and the distances to the 5% and 95% points."""
        shift, hidden, cell = self.situation(now)[None].chunk(3, dim=-1)
        hours = torch.cat([ahead.transpose(0, 1), start.T[..., None] - 2], dim=-1)
        hours = nn.functional.silu(self.hour(hours) + shift)
        remembered, _ = self.memory(hours, (hidden.tanh(), cell.contiguous()))
        change, below, above = (self.out(remembered) + 0.3 * self.direct(hours)).permute(2, 1, 0)
        return change, nn.functional.softplus(below), nn.functional.softplus(above)


def fit(lessons: Lessons, ridge: Floats) -> State:
    torch.set_num_threads(1)
    state: State = {}
    for seed, (kind, least_worth) in enumerate(_NETS):
        if lessons.worth < least_worth:
            break
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            net = _train(kind, lessons, kind.start(lessons.samples, ridge))
        state |= nest(str(seed), {name: value.numpy() for name, value in net.state_dict().items()})
    # Distances that were learned on a few weeks are too short for the weeks after.
    return state | {"widening": np.array(1 + 10 / lessons.days, np.float32)}


def _train(kind: _Kind, lessons: Lessons, start: Floats) -> _Net:
    samples = lessons.samples
    now, ahead, base = map(torch.from_numpy, (samples.now, samples.ahead, start))
    known = torch.from_numpy(np.isfinite(lessons.observed))
    target = torch.from_numpy(lessons.observed - start).nan_to_num()
    steps = int(min(kind.most_steps, 50 + kind.steps_a_day * lessons.worth))
    batch = _BATCH * 48 // (24 + max(24, start.shape[1]))
    batches = torch.multinomial(torch.from_numpy(lessons.weight), steps * batch, replacement=True)
    # Errors are small in the first hours, and would otherwise hardly count.
    emphasis = 1 + 3 / torch.arange(1, start.shape[1] + 1) ** 2
    net = _Net(now.shape[1], ahead.shape[2])
    decay = kind.decay * float(np.clip((1000 / lessons.worth) ** 2, 0.5, 3))
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=decay, fused=True)
    for step, rows in enumerate(batches.view(steps, batch)):
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 20, 1) * (1 - step / steps)
        change, below, above = net(
            now[rows] + kind.noise * torch.randn(batch, now.shape[1]),
            ahead[rows] + kind.noise / 2 * torch.randn(batch, 1, ahead.shape[2]),
            base[rows],
        )
        error = target[rows] - change
        miss = error.detach()
        interval = 0.05 * (below + above) + (-miss - below).relu() + (miss - above).relu()
        loss = nn.functional.huber_loss(change, target[rows], reduction="none", delta=1.5) + interval
        optimiser.zero_grad()
        (loss * known[rows] * emphasis).mean().backward()
        optimiser.step()
    return net


def predict(state: State, samples: Samples, ridge: Floats) -> dict[str, Floats]:
    torch.set_num_threads(1)
    outputs = []
    for seed, (kind, _) in enumerate(_NETS):
        if not (weights := part(str(seed), state)):
            break
        start = kind.start(samples, ridge)
        inputs = [torch.from_numpy(each).split(_ROWS_AT_ONCE) for each in (samples.now, samples.ahead, start)]
        net = _Net(samples.now.shape[1], samples.ahead.shape[2]).eval()
        net.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
        with torch.inference_mode():
            said = torch.cat([torch.stack(net(*some)) for some in zip(*inputs, strict=True)], dim=1).numpy()
        outputs.append([start + said[0], *said[1:] * state["widening"]])
    return dict(zip(("net", "_below", "_above"), np.mean(outputs, axis=0), strict=True))
