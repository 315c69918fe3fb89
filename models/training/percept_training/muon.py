"""A run with Muon (Jordan et al., "Muon: An optimizer for hidden layers in neural networks"), for short schedules."""

from typing import Any

import torch
from torch import Tensor

from percept_training.run import Run

MOMENTUM = 0.92
ADAM_LIKE_RMS = 0.3  # of an update, so that one learning rate serves both optimisers
MIN_CHANNELS = 16  # of the layers that it takes: heads do better with Adam
WEIGHT_DECAY = 0.05
DECAY_SHARE = 0.45  # of the steps


def _orthogonalised(matrix: Tensor) -> Tensor:
    """By Newton-Schulz iteration."""
    result: Tensor = (matrix / (matrix.norm() + 1e-12)).bfloat16()
    for _ in range(5):
        gram = result @ result.T
        result = torch.addmm(result, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), result, beta=3.4445)
    return result


class Muon(torch.optim.Adam):
    """torch.optim.Muon takes no convolutions. What this one does not take goes to Adam."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is None or weights.dim() != 4 or len(weights) < MIN_CHANNELS:
                    continue
                state = self.state[weights]
                if not state:
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(weights))
                ahead = weights.grad.lerp(state["momentum"].lerp_(weights.grad, 1 - MOMENTUM), MOMENTUM)
                rows = ahead.permute(0, 2, 3, 1)
                update = _orthogonalised(rows.flatten(1)).view(rows.shape).permute(0, 3, 1, 2)
                weights -= group["lr"] * (ADAM_LIKE_RMS * rows[0].numel() ** 0.5 * update + WEIGHT_DECAY * weights)
                weights.grad = None
        return super().step(closure)


class MuonRun(Run):
    """The rate is constant and then falls linearly, so a run can be given more steps until it starts to fall."""

    def _optimiser_for(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return Muon(groups, betas=(0.9, 0.99), fused=True)

    def _decay(self) -> float:
        return float(min(1.0, (1 - self.step / self.arguments.steps) / DECAY_SHARE))
