"""The segmenters. Each maps RGB to a logit for every class, at the input's size or a fraction of it."""

import timm
import torch
from torch import Tensor, nn

from percept_training.layers import convolution, enlarged, resnet_stages


class Segmenter(nn.Module):
    size_multiple: int  # of the input's width and height
    learning_rate: float


def _classifier(inputs: int, classes: int) -> nn.Module:
    layer = nn.Conv2d(inputs, classes, 1)
    nn.init.normal_(layer.weight, std=0.01 / (inputs / 64) ** 0.5)
    return layer


def _learnt_upsampling(classes: int, factor: int) -> nn.Module:
    """A transposed convolution that starts as bilinear interpolation."""
    layer = nn.ConvTranspose2d(classes, classes, 2 * factor, factor, factor // 2, bias=False)
    tent = 1 - (torch.arange(2 * factor) + 0.5 - factor).abs() / factor
    with torch.no_grad():
        layer.weight.copy_(torch.eye(classes)[..., None, None] * torch.outer(tent, tent))
    return layer


class Light(Segmenter):
    """ResNet-18's first three stages, dilated layers for context, and a feature pyramid up to a quarter size."""

    size_multiple = 16
    learning_rate = 1.5e-3

    def __init__(self, classes: int, pretrained: bool) -> None:
        super().__init__()
        self.encoder = resnet_stages((1, 2, 3), pretrained)
        self.from_16 = convolution(256, 128, kernel=1)
        self.context = nn.Sequential(convolution(128, 128, dilation=2), convolution(128, 128, dilation=3))
        self.from_8 = convolution(128, 128, kernel=1)
        self.at_8 = convolution(128, 64)
        self.from_4 = convolution(64, 64, kernel=1)
        self.at_4 = convolution(64, 48)
        self.coarse_scores = _classifier(128, classes)
        self.fine_scores = _classifier(48, classes)

    def forward(self, image: Tensor) -> Tensor:
        return self.decode(*self.encoder(image))

    def decode(self, stride_4: Tensor, stride_8: Tensor, stride_16: Tensor) -> Tensor:
        coarse = self.from_16(stride_16)
        coarse = coarse + self.context(coarse)
        middle = self.at_8(self.from_8(stride_8) + enlarged(coarse))
        fine = self.at_4(self.from_4(stride_4) + enlarged(middle))
        scores: Tensor = self.fine_scores(fine) + enlarged(self.coarse_scores(coarse), 4)
        return scores


class Vgg16Fcn8s(Segmenter):
    """FCN-8s (Long, Shelhamer and Darrell), as Zhang, Ji, Xu and Lu use it."""

    size_multiple = 32
    learning_rate = 1e-4
    POOL3_END, POOL4_END = 17, 24

    def __init__(self, classes: int, pretrained: bool) -> None:
        super().__init__()
        vgg = timm.create_model("vgg16.tv_in1k", pretrained=pretrained, num_classes=0)
        layers = list(vgg.get_submodule("features").children())
        fc6, fc7 = vgg.get_submodule("pre_logits.fc1"), vgg.get_submodule("pre_logits.fc2")
        assert isinstance(fc6, nn.Conv2d)
        fc6.padding = (3, 3)
        self.encoder = nn.ModuleList(
            [
                nn.Sequential(*layers[: self.POOL3_END]),
                nn.Sequential(*layers[self.POOL3_END : self.POOL4_END]),
                nn.Sequential(*layers[self.POOL4_END :], fc6, nn.ReLU(), nn.Dropout(), fc7, nn.ReLU(), nn.Dropout()),
            ]
        )
        self.scores = nn.ModuleList(_classifier(inputs, classes) for inputs in (256, 512, 4096))
        self.enlargements = nn.ModuleList(_learnt_upsampling(classes, factor) for factor in (8, 2, 2))

    def forward(self, image: Tensor) -> Tensor:
        features, scores = image, []
        for stage, classifier in zip(self.encoder, self.scores, strict=True):
            features = stage(features)
            scores.append(classifier(features))
        at_16 = scores[1] + self.enlargements[2](scores[2])
        at_8 = scores[0] + self.enlargements[1](at_16)
        full: Tensor = self.enlargements[0](at_8)
        return full


class ResNetFcn(Segmenter):
    """A whole ResNet-18, a 1x1 classifier and one transposed convolution (Wang, Zhang and An)."""

    size_multiple = 32
    learning_rate = 1e-3

    def __init__(self, classes: int, pretrained: bool) -> None:
        super().__init__()
        self.encoder = resnet_stages((4,), pretrained)
        self.scores = _classifier(512, classes)
        self.enlargement = _learnt_upsampling(classes, 32)

    def forward(self, image: Tensor) -> Tensor:
        full: Tensor = self.enlargement(self.scores(self.encoder(image)[0]))
        return full


NETWORKS: dict[str, type[Light | Vgg16Fcn8s | ResNetFcn]] = {
    "light": Light,
    "vgg16-fcn8s": Vgg16Fcn8s,
    "resnet-fcn": ResNetFcn,
}
