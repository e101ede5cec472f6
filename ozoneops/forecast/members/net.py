"""Small recurrent nets over the leads, pooled over stations, on the ridge's errors.

Beside the forecast they give how far below and above it the 5% and 95% points lie.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats
from ozoneops.forecast.samples import Lessons, Samples
from ozoneops.forecast.state import nest, part

MIN_DAYS = 14

_NETS = 3
_WIDTH = 48
_BATCH = 96
_MOST_STEPS = 700
_STEPS_A_DAY = 1.5
_RATE = 6e-3
_DECAY = 0.1
_DROPOUT = 0.15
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

    def forward(self, now: Tensor, ahead: Tensor, ridge: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The change to the ridge's forecast, and the distances to the 5% and 95% points."""
        shift, hidden, cell = self.situation(now)[None].chunk(3, dim=-1)
        hours = torch.cat([ahead.transpose(0, 1), ridge.T[..., None] - 2], dim=-1)
        hours = nn.functional.silu(self.hour(hours) + shift)
        remembered, _ = self.memory(hours, (hidden.tanh(), cell.contiguous()))
        change, below, above = (self.out(remembered) + 0.3 * self.direct(hours)).permute(2, 1, 0)
        return change, nn.functional.softplus(below), nn.functional.softplus(above)


def fit(lessons: Lessons, ridge: Floats) -> State:
    torch.set_num_threads(1)
    state: State = {}
    for seed in range(_NETS):
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            net = _train(lessons, ridge)
        state |= nest(str(seed), {name: value.numpy() for name, value in net.state_dict().items()})
    return state


def _train(lessons: Lessons, ridge: Floats) -> _Net:
    samples = lessons.samples
    now, ahead, base = map(torch.from_numpy, (samples.now, samples.ahead, ridge))
    known = torch.from_numpy(np.isfinite(lessons.observed))
    target = torch.from_numpy(lessons.observed - ridge).nan_to_num()
    steps = int(min(_MOST_STEPS, 60 + _STEPS_A_DAY * lessons.days))
    batch = _BATCH * 48 // (24 + max(24, ridge.shape[1]))
    batches = torch.multinomial(torch.from_numpy(lessons.weight), steps * batch, replacement=True)
    # Errors are small in the first hours, and would otherwise hardly count.
    emphasis = 1 + 3 / torch.arange(1, ridge.shape[1] + 1) ** 2
    net = _Net(now.shape[1], ahead.shape[2])
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=_DECAY, fused=True)
    for step, rows in enumerate(batches.view(steps, batch)):
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 20, 1) * (1 - step / steps)
        change, below, above = net(now[rows], ahead[rows], base[rows])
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
    inputs = [torch.from_numpy(each).split(_ROWS_AT_ONCE) for each in (samples.now, samples.ahead, ridge)]
    outputs = []
    for seed in range(_NETS):
        net = _Net(samples.now.shape[1], samples.ahead.shape[2]).eval()
        net.load_state_dict({name: torch.tensor(value) for name, value in part(str(seed), state).items()})
        with torch.inference_mode():
            outputs.append(torch.cat([torch.stack(net(*some)) for some in zip(*inputs, strict=True)], dim=1))
    change, below, above = torch.stack(outputs).mean(0).numpy()
    return {"net": ridge + change, "_below": below, "_above": above}
