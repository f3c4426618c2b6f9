"""Models for `ckb select`: each function gives one, with its example inputs."""

import torch
from torch import nn


class Block(nn.Module):
    """ResNet's basic block, where it halves the image."""

    def __init__(self, before, after):
        super().__init__()
        self.conv1 = nn.Conv2d(before, after, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(after)
        self.conv2 = nn.Conv2d(after, after, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(after)
        self.downsample = nn.Sequential(
            nn.Conv2d(before, after, 1, 2, bias=False), nn.BatchNorm2d(after)
        )

    def forward(self, x):
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        return (y + self.downsample(x)).relu()


def resnet():
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(3, 8, 7, 2, 3),
        Block(8, 16),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(16, 10),
    )
    return model, torch.randn(2, 3, 16, 16, requires_grad=True)


def odd():
    return nn.Conv2d(3, 3, 3, 2), torch.ones(1, 3, 7, 7, requires_grad=True)


class Assorted(nn.Module):
    def __init__(self):
        super().__init__()
        self.line = nn.Conv1d(4, 6, 3, stride=2, padding=1, groups=2)
        self.up = nn.ConvTranspose2d(4, 2, 3, 2, 1, output_padding=1).requires_grad_(False)
        self.volume = nn.Conv3d(2, 4, (1, 2, 3)).to(memory_format=torch.channels_last_3d)

    def forward(self, line, image, volume):
        print("a model may print")
        self.line(line)
        self.up(image)
        with torch.autocast("cpu", torch.bfloat16):
            self.volume(volume)
        with torch.inference_mode():
            nn.functional.conv2d(image, torch.ones(5, 4, 2, 2), dilation=2)


def assorted():
    line, volume = torch.ones(3, 4, 9), torch.ones(1, 2, 3, 4, 5)
    image = torch.ones(1, 4, 5, 6, requires_grad=True)
    return Assorted(), {"line": line, "image": image, "volume": volume}


def inference():
    return nn.Conv2d(64, 64, 3, device="meta").eval(), (
        torch.ones(512, 64, 224, 224, device="meta"),
    )


def no_inputs():
    return nn.Conv2d(1, 1, 1)


def no_convolution():
    return nn.ReLU(), torch.ones(1)


def wrong_inputs():
    return nn.Conv2d(2, 2, 1), torch.ones(1, 3, 4, 4)
