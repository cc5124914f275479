"""A ResNet's weights as an ONNX graph, which spares the user an export through PyTorch."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

OPSET, FILE_VERSION = 13, 8  # old enough for any onnxruntime


def resnet(weights: Mapping[str, np.ndarray], side: int) -> ModelProto:
    """The network up to its pooled features, from weights named as in timm and torchvision."""
    graph = _Graph(weights)
    maps = graph.add("Relu", graph.convolve("picture", "conv1", "bn1", stride=2))
    maps = graph.add("MaxPool", maps, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage in range(1, 5):
        index = 0
        while f"layer{stage}.{index}.conv1.weight" in weights:
            stride = 2 if stage > 1 and index == 0 else 1
            maps = _block(graph, maps, f"layer{stage}.{index}", stride)
            index += 1
    features = graph.add("Flatten", graph.add("GlobalAveragePool", maps))
    body = helper.make_graph(
        graph.nodes,
        "resnet",
        [helper.make_tensor_value_info("picture", TensorProto.FLOAT, [1, 3, side, side])],
        [helper.make_tensor_value_info(features, TensorProto.FLOAT, [1, "features"])],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(body, opset_imports=opsets, ir_version=FILE_VERSION)


def _block(graph: _Graph, shortcut: str, name: str, stride: int) -> str:
    """A basic block or a bottleneck. Its first 3 x 3 convolution takes the stride."""
    depth = 3 if f"{name}.conv3.weight" in graph.weights else 2
    maps = shortcut
    for step in range(1, depth + 1):
        own_stride = stride if step == depth - 1 else 1
        maps = graph.convolve(maps, f"{name}.conv{step}", f"{name}.bn{step}", own_stride)
        maps = graph.add("Relu", maps) if step < depth else maps
    if f"{name}.downsample.0.weight" in graph.weights:
        shortcut = graph.convolve(shortcut, f"{name}.downsample.0", f"{name}.downsample.1", stride)
    return graph.add("Relu", graph.add("Add", maps, shortcut))


class _Graph:
    """Each step returns the name of its output."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def convolve(self, maps: str, convolution: str, norm: str, stride: int) -> str:
        """A convolution, then its batch normalisation."""
        kernel = f"{convolution}.weight"
        moments = [f"{norm}.{part}" for part in ("weight", "bias", "running_mean", "running_var")]
        for name in (kernel, *moments):
            self.constants.append(numpy_helper.from_array(self.weights[name].astype("f4"), name))
        pads = [self.weights[kernel].shape[-1] // 2] * 4
        maps = self.add("Conv", maps, kernel, strides=[stride] * 2, pads=pads)
        return self.add("BatchNormalization", maps, *moments)
