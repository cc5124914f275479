"""The penultimate layer of an image network, through onnxruntime."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
import onnxruntime

from ..errors import TruthTrailError
from ..linear import product

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
USUAL_SIDE = 224
MOST_FEATURES = 8192
DENSE = ("Gemm", "MatMul")
# What may follow a classifier's last dense layer, on the way to its scores.
AFTER_DENSE = ("Add", "Cast", "Flatten", "Identity", "LogSoftmax", "Reshape", "Softmax", "Squeeze")
NEEDED = "Choose a network that takes one RGB picture, such as timm/resnet18.a1_in1k."

# onnxruntime's exceptions have no common base of their own.
_NATIVE = vars(onnxruntime.capi.onnxruntime_pybind11_state).values()
FAILURES = tuple(kind for kind in _NATIVE if isinstance(kind, type) and issubclass(kind, Exception))


class Network:
    """From (3, rows, columns) brightness between 0 and 1, NaN for nodata, to a vector."""

    def __init__(
        self,
        title: str,
        model: onnx.ModelProto,
        mean: tuple[float, ...] = IMAGENET_MEAN,
        deviation: tuple[float, ...] = IMAGENET_DEVIATION,
    ) -> None:
        self._mean, self._deviation = np.array([mean, deviation], "f4").reshape(2, 3, 1, 1)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, 4  # tiles share the cores
        try:
            self._session = onnxruntime.InferenceSession(
                _without_head(model).SerializeToString(), settings, ["CPUExecutionProvider"]
            )
            self._input, self._size, self._is_planar = _input(self._session, title)
            shape = self._run(np.zeros((3, 1, 1), np.float32)).shape
        except FAILURES as error:
            raise TruthTrailError(f"{title} cannot be run ({error}). {NEEDED}") from None
        if not 1 < np.prod(shape) <= MOST_FEATURES:
            raise TruthTrailError(
                f"{title} gives an array of shape {shape}, not a vector of 2 to "
                f"{MOST_FEATURES:,} features. {NEEDED}"
            )

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        return self._run(picture).ravel().astype(np.float32)

    def _run(self, picture: np.ndarray) -> np.ndarray:
        picture = np.nan_to_num((picture - self._mean) / self._deviation)
        down, across = map(_resampling, picture.shape[1:], self._size)
        planes = np.array([product(down, plane, across.T) for plane in picture], np.float32)
        batch = (planes if self._is_planar else planes.transpose(1, 2, 0))[None]
        return np.asarray(self._session.run(None, {self._input: batch})[0])


def _without_head(model: onnx.ModelProto) -> onnx.ModelProto:
    """Make the input of the last dense layer the output. A network without one stays whole."""
    graph = model.graph
    makers = {output: node for node in graph.node for output in node.output}
    node = makers.get(graph.output[-1].name) if graph.output else None
    last = graph.output[-1].name if graph.output else ""
    while node is not None and node.op_type in AFTER_DENSE:
        computed = [makers[name] for name in node.input if name in makers]
        node = next((maker for maker in computed if maker.op_type != "Constant"), None)
    if node is not None and node.op_type in DENSE:
        last = node.input[0]
    del graph.output[:]
    graph.output.add(name=last)
    return model


def _input(session: Any, title: str) -> tuple[str, list[int], bool]:
    """The input's name, its rows and columns, and whether the channels come before them."""
    inputs = session.get_inputs()
    if len(inputs) == 1 and len(shape := inputs[0].shape) == 4:
        fixed = [side if isinstance(side, int) else None for side in shape]
        is_planar = fixed[1] == 3 or (fixed[1] is None and fixed[3] != 3)
        if fixed[0] in (1, None) and (is_planar or fixed[3] == 3):
            sides = fixed[2:] if is_planar else fixed[1:3]
            return inputs[0].name, [side or USUAL_SIDE for side in sides], is_planar
    shapes = " and ".join(str(entry.shape) for entry in inputs) or "nothing"
    raise TruthTrailError(f"{title} takes {shapes}, not [1, 3, rows, columns]. {NEEDED}")


def _resampling(old: int, new: int) -> np.ndarray:
    """The (new, old) weights of linear interpolation, which average when they shrink a picture."""
    centres = (np.arange(new)[:, None] + 0.5) * old / new - 0.5
    weights = (1 - np.abs(centres - np.arange(old)) / max(old / new, 1)).clip(0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
