"""BFGS on many small problems at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

# From points [problem, parameter] to losses [problem] and gradients [problem, parameter].
Objective = Callable[[Tensor], tuple[Tensor, Tensor]]

SUFFICIENT_DECREASE = 1e-4
BACKTRACK = 0.3
# A net's loss is flat in most directions, and BFGS corrects too bold a guess sooner than too timid a one.
FIRST_INVERSE_CURVATURE = 15.0


@dataclass
class Bfgs:
    """Each problem has its own step length, so that none waits for another's line search."""

    point: Tensor
    loss: Tensor
    gradient: Tensor
    inverse_hessian: Tensor
    length: Tensor

    @classmethod
    def start(cls, objective: Objective, point: Tensor) -> Self:
        problems, parameters = point.shape
        guess = (FIRST_INVERSE_CURVATURE * torch.eye(parameters)).repeat(problems, 1, 1)
        return cls(point, *objective(point), guess, torch.ones(problems) / FIRST_INVERSE_CURVATURE)

    def keep(self, which: Tensor) -> Self:
        return type(self)(*(part[which] for part in vars(self).values()))

    def step(self, objective: Objective) -> None:
        """One evaluation: a problem either moves and learns curvature, or shortens its step."""
        move = self._times_inverse_hessian(self.gradient) * -self.length[:, None]
        loss, gradient = objective(self.point + move)
        accepted = loss <= self.loss + SUFFICIENT_DECREASE * (move * self.gradient).sum(1).clamp(max=0)
        move = torch.where(accepted[:, None], move, 0)
        gradient = torch.where(accepted[:, None], gradient, self.gradient)
        self._learn_curvature(move, gradient - self.gradient)
        self.point, self.gradient = self.point + move, gradient
        self.loss = torch.where(accepted, loss, self.loss)
        self.length = torch.where(accepted, 1, self.length * BACKTRACK)

    def _times_inverse_hessian(self, vector: Tensor) -> Tensor:
        return torch.bmm(vector[:, None], self.inverse_hessian)[:, 0]

    def _learn_curvature(self, move: Tensor, change: Tensor) -> None:
        """The rank-two update, skipped where it would not stay positive definite."""
        curvature = (move * change).sum(1, keepdim=True)
        rho = torch.where(curvature > 1e-10, 1 / curvature, 0)
        mapped = self._times_inverse_hessian(change)
        partner = rho * ((1 + rho * (change * mapped).sum(1, keepdim=True)) / 2 * move - mapped)
        self.inverse_hessian.baddbmm_(torch.stack([move, partner], 2), torch.stack([partner, move], 1))
