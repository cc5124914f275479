"""Imports of libraries that a QGIS may lack, with the steps to install them."""

from __future__ import annotations

import importlib
import importlib.util
import site
import sys
from pathlib import Path
from types import ModuleType

from .errors import TruthTrailError

IN_DEBIAN = {"networkx": "networkx", "scipy": "scipy", "sklearn": "scikit-learn"}
# Libraries that are used together are installed together.
PACKAGES = {
    **IN_DEBIAN,
    **dict.fromkeys(("laspy", "lazrs"), "laspy lazrs"),
    **dict.fromkeys(
        ("onnx", "onnxruntime", "huggingface_hub", "safetensors"),
        "onnx onnxruntime huggingface_hub safetensors",
    ),
}


def require(module: str, purpose: str) -> ModuleType:
    """Import `module`, or say how to install it on this system."""
    library = module.partition(".")[0]
    try:
        importlib.import_module(library)
    except ModuleNotFoundError as error:
        raise TruthTrailError(
            f"{purpose} needs {IN_DEBIAN.get(library, library)}, which is not installed. "
            f"{install_steps(library, sys.platform)} Then restart QGIS."
        ) from error
    return importlib.import_module(module)


def install_steps(library: str, platform: str) -> str:
    """What to type to add a library to this Python, without administrator rights."""
    # Unpinned, pip would bring a newer numpy, which breaks GDAL's bindings.
    pins = [
        f"{name}=={importlib.import_module(name).__version__}"
        for name in ("numpy", "scipy")
        if importlib.util.find_spec(name)
    ]
    package = PACKAGES[library]
    wanted = " ".join([package, *pins])
    if platform == "win32":
        return f"In the OSGeo4W Shell, run: python -m pip install --user {wanted}"
    if Path(sys.prefix, "conda-meta").is_dir():
        package = package.replace("lazrs", "lazrs-python")
        return f'In a terminal, run: conda install -p "{sys.prefix}" -c conda-forge {package}'
    into_home = f'install --target "{site.getusersitepackages()}" {wanted}'
    if platform == "darwin":
        call = f"pip.main(shlex.split({into_home!r}))"
        return f"In QGIS's Python console, run: import pip, shlex; {call}"
    if Path("/.flatpak-info").exists():
        return f"In a terminal, run: flatpak run --command=pip3 org.qgis.qgis {into_home}"
    from_apt = f" (or, on Debian and Ubuntu: sudo apt install python3-{library})"
    return f"In a terminal, run: python3 -m pip {into_home}{from_apt * (library in IN_DEBIAN)}."
