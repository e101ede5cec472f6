"""Small recurrent nets over the leads, pooled over stations, on the ridge's errors.

Beside the forecast they give how far below and above it the 5% and 95% points lie.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ozoneops.forecast.lessons import Lessons
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats
from ozoneops.forecast.samples import Samples
from ozoneops.forecast.state import nest, part

MIN_DAYS = 14

# How much of the ridge each net starts from, rather than from persistence. Their errors then differ more.
_RELIANCES = (1.0, 0.5, 1.0)
_WIDTH = 48
_BATCH = 64
_MOST_STEPS = 800
_STEPS_A_DAY = 0.3
_RATE = 6e-3
_DECAY = 0.5
_DROPOUT = 0.15
# Noise on the features keeps a net from knowing the training days by heart.
_NOISE = 0.2
_ROWS_AT_ONCE = 512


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
    for seed, reliance in enumerate(_RELIANCES):
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            net = _train(lessons, _start(lessons.samples, ridge, reliance))
        state |= nest(str(seed), {name: value.numpy() for name, value in net.state_dict().items()})
    return state


def _start(samples: Samples, ridge: Floats, reliance: float) -> Floats:
    return reliance * ridge + (1 - reliance) * samples.reference


def _train(lessons: Lessons, start: Floats) -> _Net:
    samples = lessons.samples
    now, ahead, base = map(torch.from_numpy, (samples.now, samples.ahead, start))
    known = torch.from_numpy(np.isfinite(lessons.observed))
    target = torch.from_numpy(lessons.observed - start).nan_to_num()
    steps = int(min(_MOST_STEPS, 50 + _STEPS_A_DAY * lessons.worth))
    batch = _BATCH * 48 // (24 + max(24, start.shape[1]))
    batches = torch.multinomial(torch.from_numpy(lessons.weight), steps * batch, replacement=True)
    # Errors are small in the first hours, and would otherwise hardly count.
    emphasis = 1 + 3 / torch.arange(1, start.shape[1] + 1) ** 2
    net = _Net(now.shape[1], ahead.shape[2])
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=_DECAY, fused=True)
    for step, rows in enumerate(batches.view(steps, batch)):
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 20, 1) * (1 - step / steps)
        change, below, above = net(
            now[rows] + _NOISE * torch.randn(batch, now.shape[1]),
            ahead[rows] + _NOISE / 2 * torch.randn(batch, 1, ahead.shape[2]),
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
    for seed, reliance in enumerate(_RELIANCES):
        start = _start(samples, ridge, reliance)
        inputs = [torch.from_numpy(each).split(_ROWS_AT_ONCE) for each in (samples.now, samples.ahead, start)]
        net = _Net(samples.now.shape[1], samples.ahead.shape[2]).eval()
        net.load_state_dict({name: torch.tensor(value) for name, value in part(str(seed), state).items()})
        with torch.inference_mode():
            said = torch.cat([torch.stack(net(*some)) for some in zip(*inputs, strict=True)], dim=1).numpy()
        outputs.append([start + said[0], *said[1:]])
    return dict(zip(("net", "_below", "_above"), np.mean(outputs, axis=0), strict=True))
