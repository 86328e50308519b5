"""The training loop of every network: Adam, a running mean of the weights, and early stopping."""

import copy
import itertools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, nn

from ....core.arrays import Array

Module = TypeVar("Module", bound=nn.Module)

_CLIP = 5.0  # the gradient's greatest length
_MEMORY = 0.995  # of the running mean, for each step


@dataclass(frozen=True)
class Schedule:
    rate: float
    epochs: int  # at most
    patience: int  # checks without a better held-out loss, before it stops
    check_steps: int  # between checks
    minutes: float | None = None  # at most


def train(
    module: Module,
    epoch: Callable[[], Sequence[Array]],
    loss: Callable[[Module, Array], Tensor],
    held_out_loss: Callable[[Module], float],
    schedule: Schedule,
    say: Callable[[str], None],
) -> str:
    """Leave in `module` the weights that did best on held-out rows, and say why training ended.

    `epoch` gives the batches of rows for one pass.
    """
    optimiser = torch.optim.Adam(module.parameters(), schedule.rate, fused=True)
    mean = copy.deepcopy(module).eval().requires_grad_(False)
    best = copy.deepcopy(module.state_dict())
    deadline = time.monotonic() + 60 * (math.inf if schedule.minutes is None else schedule.minutes)
    least = math.inf
    best_step = 0
    step = 0

    def check() -> None:
        nonlocal least, best, best_step
        with torch.no_grad():
            found = held_out_loss(mean)
        say(f"Step {step:,}: held-out loss {found:.4f}")
        if found < least:
            least = found
            best = copy.deepcopy(mean.state_dict())
            best_step = step

    why = f"it reached {schedule.epochs} epochs"
    module.train()
    for rows in itertools.chain.from_iterable(epoch() for _ in range(schedule.epochs)):
        if time.monotonic() >= deadline:
            why = f"it reached {schedule.minutes:g} minutes"
            break
        optimiser.zero_grad()
        loss(module, rows).backward()
        nn.utils.clip_grad_norm_(module.parameters(), _CLIP)
        optimiser.step()
        step += 1
        for kept, new in zip(mean.parameters(), module.parameters(), strict=True):
            kept.lerp_(new.detach(), max(1 - _MEMORY, 10 / (step + 9)))  # the first steps are soon forgotten
        if step % schedule.check_steps == 0:
            check()
            if step - best_step >= schedule.patience * schedule.check_steps:
                why = "the held-out loss stopped falling"
                break
    if step % schedule.check_steps:
        check()
    module.load_state_dict(best)
    module.eval()
    return f"{why}; the weights are those of step {best_step:,} of {step:,}"


def flat_parameters(module: nn.Module) -> Array:
    return nn.utils.parameters_to_vector(module.parameters()).detach().cpu().numpy()
