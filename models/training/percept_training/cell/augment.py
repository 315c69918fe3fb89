"""Varies a batch of whole pictures on the training device. Crops would hide the context that tells a leaf by."""

import torch
from torch import Tensor
from torch.nn import functional

from percept_training.segment.pictures import VOID

MOTTLE_CELLS = (4, 10, 24, 60, 140)  # across a picture


def _some(image: Tensor, share: float, deviation: float, channels: int = 1) -> Tensor:
    """A normal deviate for this share of the pictures, and 0 for the rest."""
    chosen = torch.rand(len(image), 1, 1, 1, device=image.device) < share
    return chosen * deviation * torch.randn(len(image), channels, 1, 1, device=image.device)


def _warp(image: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Mirrors them, and zooms, turns and shifts half. The others keep their sharpness."""
    zoom, angle, u, v = _some(image, 0.5, 0.08, 4)[..., 0, 0].T
    cos, sin, aspect = zoom.exp() * angle.cos(), zoom.exp() * angle.sin(), image.shape[3] / image.shape[2]
    affine = torch.stack([cos, -sin / aspect, u, sin * aspect, cos, v], dim=1).view(-1, 2, 3)
    affine = affine * torch.randn_like(affine[..., :1]).sign()
    grid = functional.affine_grid(affine, list(image.shape), align_corners=False)
    moved = functional.grid_sample(labels[:, None].float() - VOID, grid, "nearest", "zeros", False) + VOID
    return functional.grid_sample(image, grid, "bilinear", "border", False), moved[:, 0].long()


def _mottle(image: Tensor, labels: Tensor, classes: int) -> Tensor:
    """Gives each class a tint and a stain of its own, and lights the whole unevenly."""
    fields = [
        functional.interpolate(
            torch.randn(len(image), 1, cells, cells, device=image.device), image.shape[2:], mode="bilinear"
        )
        for cells in MOTTLE_CELLS
    ]
    label = labels.clamp(max=classes - 1).flatten(1)

    def of_class(table: Tensor) -> Tensor:
        return table.flatten(1).gather(1, label).view_as(fields[0])

    field = torch.cat(fields, dim=1).gather(1, of_class(torch.randint_like(label[:, :classes], len(fields))))
    stain = torch.tanh(_some(image, 1, 4) * (field + _some(image, 1, 0.6))) * of_class(_some(image, 0.35, 0.1, classes))
    tint = of_class(_some(image, 0.3, 0.15, classes)) * (1 + _some(image, 1, 0.4, 3))
    return image * (stain + tint + fields[0] * _some(image, 0.5, 0.15)).exp()


def vary(pictures: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Tensor]:
    """From uint8 (n, h, w, 3) to the same in 0..1."""
    image, labels = _warp(pictures.permute(0, 3, 1, 2) / 255, labels)
    image = _mottle(image, labels, classes)
    image = image.lerp(image.mean(dim=1, keepdim=True), _some(image, 0.5, 0.2))
    image = image.lerp(functional.avg_pool2d(image, 3, 1, 1, count_include_pad=False), _some(image, 0.3, 0.5))
    gain, gamma = (_some(image, 0.7, 0.2) + _some(image, 0.7, 0.05, 3)).exp(), _some(image, 0.7, 0.15).exp()
    image = (gain * image).clamp(1e-4, 1) ** gamma + _some(image, 0.25, 0.01) * torch.randn_like(image)
    return image.clamp(0, 1).permute(0, 2, 3, 1).contiguous(), labels
