"""What the recipes share: their common flags, and a training run that can be stopped and taken up again."""

import argparse
import ctypes
import math
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from percept_training.arrays import Random

PRETRAINED_RATE_SHARE = 0.4
WARM_UP_STEPS = 100
CHECKPOINT = "checkpoint.pt"
CHECKPOINT_STEPS = 250
REPORTS = 8
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def recipe_parser(description: str | None, data: str | None, steps: int, batch: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    if data:
        add("data", type=Path, help=data)
    add("output", type=Path, help="the model folder to write; the same command again resumes from its checkpoint")
    add("--steps", type=int, default=steps, help="optimiser steps")
    add("--batch", type=int, default=batch, help="pictures a step")
    add("--seed", type=int, default=1, help="for the first weights and the augmentation")
    add("--validation-share", type=float, default=0.12, help="the share of the data kept out, to report on")
    switch = argparse.BooleanOptionalAction
    add("--pretrained", action=switch, default=True, help="start from ImageNet weights, fetched from the hub")
    add("--start-from", type=Path, help="an earlier run's or model's folder, in place of fresh weights")
    add("--bfloat16", action="store_true", help="about twice as fast on a CPU with AVX-512 BF16, or a recent GPU")
    add("--threads", type=int, default=torch.get_num_threads(), help="CPU threads")
    return parser


def start_recipe(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Parses the flags, and sets the process up as they say."""
    arguments = parser.parse_args()
    if min(arguments.steps, arguments.batch, arguments.threads) < 1 or not 0 <= arguments.validation_share < 1:
        parser.error("--steps, --batch and --threads start at 1, and --validation-share is from 0 to under 1")
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(arguments.seed)
    cv2.setNumThreads(1)
    # Otherwise every step maps and clears its large tensors anew, which takes half of a CPU's time.
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_MAX, 0)
    mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    return arguments


def needs_hub_weights(arguments: argparse.Namespace) -> bool:
    return arguments.pretrained and not arguments.start_from and not (arguments.output / CHECKPOINT).exists()


class Run:
    """Adam with gradient centralisation, a warm-up and a cosine decay. Parameters under `encoder` learn slower.

    A checkpoint continues only the run that the common flags and `settings` describe.
    """

    def __init__(
        self, network: torch.nn.Module, rate: float, arguments: argparse.Namespace, settings: Mapping[str, object]
    ) -> None:
        self.network, self.rate, self.arguments = network, rate, arguments
        common = ("steps", "batch", "seed", "validation_share")
        self.settings = {**{name: getattr(arguments, name) for name in common}, **settings}
        self.checkpoint = arguments.output / CHECKPOINT
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.step = 0
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        groups = [
            {
                "params": [p for name, p in network.named_parameters() if name.startswith("encoder.") == pretrained],
                "share": PRETRAINED_RATE_SHARE if pretrained else 1.0,
            }
            for pretrained in (False, True)
        ]
        self.optimiser = self._optimiser_for(groups)
        if self.checkpoint.exists():
            self._resume()
        elif arguments.start_from:
            self._start_from(arguments.start_from / CHECKPOINT)

    def _optimiser_for(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return torch.optim.Adam(groups, fused=True)

    def _decay(self) -> float:
        return (1 + math.cos(math.pi * self.step / self.arguments.steps)) / 2

    def _start_from(self, path: Path) -> None:
        """Layers that the earlier network lacked stay fresh."""
        if not path.exists():
            sys.exit(f"--start-from: there is no {path}")
        earlier, own = torch.load(path, map_location=self.device)["network"], self.network.state_dict()
        if any(name not in own or own[name].shape != weights.shape for name, weights in earlier.items()):
            sys.exit(f"--start-from: {path} holds another network, or one with other classes")
        self.network.load_state_dict(earlier, strict=False)

    def _resume(self) -> None:
        saved = torch.load(self.checkpoint, map_location=self.device)
        changed = {name: value for name, value in saved["settings"].items() if self.settings.get(name) != value}
        if changed:
            sys.exit(f"{self.checkpoint} was made with {changed}: repeat those, or name another output")
        self.network.load_state_dict(saved["network"])
        self.optimiser.load_state_dict(saved["optimiser"])
        self.step = saved["step"]
        print(f"resuming at step {self.step}")

    def _save(self) -> None:
        state = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}
        unfinished = self.checkpoint.with_suffix(".part")
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        torch.save({"settings": self.settings, "step": self.step, **state}, unfinished)
        unfinished.replace(self.checkpoint)

    def precision(self) -> torch.autocast:
        """The context in which to run the network."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.arguments.bfloat16)

    def _advance(self, error: Tensor) -> None:
        self.optimiser.zero_grad()
        torch.autograd.backward(error)
        for parameter in self.network.parameters():
            if parameter.grad is not None and parameter.dim() == 4:
                parameter.grad -= parameter.grad.mean(dim=(1, 2, 3), keepdim=True)
        warm_up = min(1.0, (self.step + 1) / min(WARM_UP_STEPS, self.arguments.steps / 10))
        for group in self.optimiser.param_groups:
            group["lr"] = self.rate * group["share"] * warm_up * self._decay()
        self.optimiser.step()
        self.step += 1

    def train(self, batch_loss: Callable[[Random], Tensor], report: Callable[[], str] | None) -> None:
        steps = self.arguments.steps
        with tqdm(total=steps, initial=self.step, unit="step", mininterval=1 if sys.stderr.isatty() else 30) as bar:
            while self.step < steps:
                # Seeding by step makes a resumed run see the pictures that an unbroken one would.
                error = batch_loss(np.random.default_rng([self.arguments.seed, self.step]))
                self._advance(error)
                bar.set_postfix(loss=f"{error.item():.2f}", refresh=False)
                bar.update()
                if self.step % CHECKPOINT_STEPS == 0 or self.step == steps:
                    self._save()
                if report and (self.step % math.ceil(steps / REPORTS) == 0 or self.step == steps):
                    bar.write(f"step {self.step}: validation {report()}")
