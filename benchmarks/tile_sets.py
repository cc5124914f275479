"""The real sets of tiles, as arguments of `simulate_sensing`."""

import os
from pathlib import Path

from truthtrail.jobs import features

from .scenes import DATA

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "truthtrail/tiles")
NETWORK = "timm/resnet18.a1_in1k"
# The tile's side in metres, and whether a network sees it.
TUNED = {
    "lidar_ign": (25, False),
    "lidar_fusa": (10, False),
    "nc_landsat": (8 * 28.5, False),
    "dubai_rgb": (32, True),
    "zanzibar_rgb": (32 * 0.3, True),
}
UNTUNED = {"zion_north": (480, False)}


def tile_set(name: str) -> dict:
    """A network's features are kept in a campaign, and so computed only once."""
    size, has_network = {**TUNED, **UNTUNED}[name]
    folder = DATA / name
    truth = {"truth": folder / "reference.tif"}
    if name.startswith("lidar"):
        return {"cloud": folder / "points.laz", "tile_size": size, **truth}
    source = {"image": folder / "image.tif", "tile_size": size}
    if not has_network:
        return {**source, **truth}
    tiles = CACHE / f"{name}.gpkg"
    features(
        CACHE / f"{name}-campaign.gpkg", output=tiles, acquire="all", network=NETWORK, **source
    )
    return {"sites": tiles, "feature_fields": "features", **truth}
