"""A pretrained network, from a file, a folder or Hugging Face."""

from __future__ import annotations

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from ...core.errors import TruthTrailError
from ...core.libraries import require
from ...core.progress import Monitor
from ...core.sensing.network import IMAGENET_DEVIATION, IMAGENET_MEAN, USUAL_SIDE, Network
from ...core.sensing.resnet import resnet

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.onnx)")
GRAPHS = ("model.onnx", "onnx/model.onnx")
WEIGHTS = "model.safetensors"
SETTINGS = ("config.json", "preprocessor_config.json")
RESNETS = tuple(f"resnet{depth}" for depth in (18, 34, 50, 101, 152))
CHOICES = (
    "Give an .onnx file, or a Hugging Face name or a folder that has model.onnx or one of timm's "
    "plain ResNets, such as timm/resnet18.a1_in1k."
)


def open_network(given: str, monitor: Monitor) -> tuple[Network, str]:
    """The network, and a digest of its file."""
    title, path = f"NETWORK {given!r}", Path(given)
    if not path.exists() and HUB_NAME.fullmatch(given):
        path = _from_hub(given, title, monitor)
    try:
        settings = _settings(path) if path.is_dir() else {}
        file = _file_in(path) if path.is_dir() else path
        if file is None:
            raise ValueError("it has no ONNX file, and is no plain ResNet")
        model = _read(file, title)
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
    except (DecodeError, KeyError, OSError, ValueError, onnx.checker.ValidationError) as error:
        raise TruthTrailError(f"{title} cannot be read ({error}). {CHOICES}") from None
    colours = {**settings, **settings.get("pretrained_cfg", {})}
    mean = colours.get("mean") or colours.get("image_mean") or IMAGENET_MEAN
    deviation = colours.get("std") or colours.get("image_std") or IMAGENET_DEVIATION
    return Network(title, model, mean, deviation), digest


def _file_in(folder: Path) -> Path | None:
    names = [WEIGHTS] if _settings(folder).get("architecture") in RESNETS else GRAPHS
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _read(file: Path, title: str) -> onnx.ModelProto:
    if file.name != WEIGHTS:
        return onnx.load(str(file), "protobuf")
    try:
        return resnet(require("safetensors.numpy", title).load_file(file), USUAL_SIDE)
    except require("safetensors", title).SafetensorError as error:
        raise ValueError(error) from None


def _settings(folder: Path) -> dict[str, Any]:
    files = [folder / name for name in SETTINGS if (folder / name).is_file()]
    return {key: value for file in files for key, value in json.loads(file.read_bytes()).items()}


def _from_hub(name: str, title: str, monitor: Monitor) -> Path:
    """The folder in Hugging Face's cache. Once it is there, the network is not asked again."""
    hub, errors = require("huggingface_hub", title), require("huggingface_hub.errors", title)
    require("huggingface_hub.utils", title).disable_progress_bars()  # QGIS may have no console
    with suppress(OSError, ValueError):
        if _file_in(
            folder := Path(
                hub.snapshot_download(name, local_files_only=True, allow_patterns=SETTINGS[0])
            )
        ):
            return folder
    monitor.info(f"Downloading {name} from Hugging Face.")
    try:
        folder = Path(hub.snapshot_download(name, allow_patterns=[*SETTINGS, *GRAPHS]))
        if _settings(folder).get("architecture") in RESNETS:
            hub.snapshot_download(name, allow_patterns=[WEIGHTS])
    except (OSError, ValueError, errors.HTTPError) as error:
        reason = " ".join(str(error).split())[:300]
        raise TruthTrailError(
            f"{title} is no file here, and cannot be downloaded from Hugging Face ({reason}). "
            "Check the name and the connection, and run again."
        ) from None
    return folder
