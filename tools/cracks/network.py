"""A small U-Net over the logarithm of a photo."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Brightness, red against blue, and green against both, scaled to a like spread on marble.
OPPONENTS = torch.tensor([[1.0, 1.0, 1.0], [4.0, 0.0, -4.0], [-2.0, 4.0, -2.0]]) * 8


class Layer(nn.Module):
    """Convolution, batch norm and ReLU. The kernels are the rows of a matrix, as Muon needs."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, size: int = 3) -> None:
        super().__init__()
        self.shape, self.stride = (outputs, size, size, inputs), stride
        fan_in = inputs * size**2
        self.matrix = nn.Parameter(torch.randn(outputs, fan_in) / fan_in**0.5)
        self.norm = nn.BatchNorm2d(outputs)

    def convolve(self, features: Tensor) -> Tensor:
        kernels = self.matrix.view(self.shape).permute(0, 3, 1, 2)
        return functional.conv2d(features, kernels, stride=self.stride, padding=self.shape[1] // 2)

    def forward(self, features: Tensor) -> Tensor:
        return self.norm(self.convolve(features)).relu_()


class Contrast(Layer):
    """Kernels that sum to zero: on logarithms, blind to the colour of the stone and the lamp."""

    def __init__(self, outputs: int) -> None:
        super().__init__(3, outputs, stride=2, size=6)

    def convolve(self, features: Tensor) -> Tensor:
        kernels = self.matrix.view(self.shape)
        kernels = kernels - kernels.mean(dim=(1, 2), keepdim=True)
        kernels = (kernels[..., None] * OPPONENTS).sum(dim=3).permute(0, 3, 1, 2)
        return functional.conv2d(features, kernels, stride=self.stride)


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class CrackNet(nn.Module):
    """Takes sides that are a multiple of 16, plus `crack_network.BORDER` all round.

    The first layer reads every pixel. The logits have half the resolution, and no border.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = Contrast(32)
        self.broad = Contrast(32)
        self.down4 = nn.Sequential(Layer(32, 32, 2), Layer(32, 32))
        self.down8 = Layer(32, 32, 2)
        self.mix8 = Layer(32, 32)
        self.down16 = nn.Sequential(Layer(32, 32, 2), Layer(32, 32), Layer(32, 32))
        self.up8 = Layer(32, 32)
        self.up4 = Layer(32, 16)
        self.across2 = Layer(32, 16, size=1)
        self.up2 = Layer(16, 16)
        self.logits = nn.Conv2d(16, 1, 1)
        nn.init.constant_(self.logits.bias, -3.0)

    def forward(self, image: Tensor) -> Tensor:
        half = self.fine(image[:, :, 6:-6, 6:-6])
        quarter = self.down4(half)
        eighth = self.mix8(self.down8(quarter) + self.broad(functional.avg_pool2d(image, 4)))
        eighth = self.up8(eighth + doubled(self.down16(eighth)))
        quarter = self.up4(quarter + doubled(eighth))
        return self.logits(self.up2(self.across2(half) + doubled(quarter)))
