"""Takes up training from a model folder, whose batch normalisations were folded into its convolutions."""

from itertools import pairwise
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from percept_training.errors import DatasetError


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The graph's tensors by name, and each convolution's bias by the name of its weights."""
    graph = onnx.load(path).graph
    tensors = {t.name.removesuffix(".f16"): torch.tensor(numpy_helper.to_array(t)).float() for t in graph.initializer}
    convolutions = [node.input for node in graph.node if node.op_type == "Conv" and len(node.input) > 2]
    return tensors, {ports[1]: tensors[ports[2]] for ports in convolutions if ports[2] in tensors}


def _normalise_like(norm: nn.BatchNorm2d, gain: Tensor, bias: Tensor) -> torch.utils.hooks.RemovableHandle:
    """At its next input, the layer takes that input's statistics, and goes on computing gain x + bias."""

    def adopt(_: nn.Module, inputs: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
        state = {"running_mean": mean, "running_var": variance, "bias": gain * mean + bias}
        norm.load_state_dict({**norm.state_dict(), **state, "weight": gain * (variance + norm.eps).sqrt()})

    return norm.register_forward_pre_hook(adopt)


@torch.no_grad()
def load_exported(network: nn.Module, path: Path, batch: Tensor, may_grow: bool = False) -> None:
    """Afterwards the network computes what the file does. `batch` should be typical of the training data.

    With `may_grow`, the network may have more classes after the file's own, and their weights stay fresh.
    """
    tensors, biases = _read(path)
    own = network.state_dict()
    # The exporter names a layer by its path, which may lack the module that now holds it.
    tensors = {name: tensors[name.partition(".")[2]] for name in own if name.partition(".")[2] in tensors} | tensors
    convolutions = [f"{name}.weight" for name, layer in network.named_modules() if isinstance(layer, nn.Conv2d)]
    for layer in (name.removesuffix(".weight") for name in convolutions):
        weight, bias = f"{layer}.weight", f"{layer}.bias"
        if may_grow and bias in tensors and tensors[weight].shape[1:] == own[weight].shape[1:]:
            for name in (weight, bias):
                tensors[name] = torch.cat([tensors[name], own[name][len(tensors[name]) :]])
    if any(name not in tensors or tensors[name].shape != own[name].shape for name in convolutions):
        raise DatasetError(f"{path} holds another network")
    network.load_state_dict({name: tensors[name] for name in own if name in tensors}, strict=False)
    layers, hooks = list(network.named_modules()), []
    for (before, convolution), (name, norm) in pairwise(layers):
        if isinstance(norm, nn.BatchNorm2d) and isinstance(convolution, nn.Conv2d) and f"{name}.weight" not in tensors:
            # Adam's steps have a fixed size, so filters of unit length all learn at one pace.
            gain = convolution.weight.flatten(1).norm(dim=1).clamp(min=1e-6)
            convolution.weight /= gain[:, None, None, None]
            hooks.append(_normalise_like(norm, gain, biases[f"{before}.weight"]))
    network.eval()(batch)
    network.train()
    for hook in hooks:
        hook.remove()
