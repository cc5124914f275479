"""Files as a campaign remembers them: by relative paths, and without passwords."""

from __future__ import annotations

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.progress import Monitor
from ..image import open_image
from ..outputs import Outputs, writing
from ..sources import ImageSource, PathLike, Raster, by_ranges, is_remote, without_secrets

MOST_COPIED = 2**30  # bytes


def remembered_file(given: PathLike | None, folder: Path) -> dict[str, str] | None:
    if not given:
        return None
    path = os.path.realpath(given)
    if not os.path.exists(path):
        return {"name": without_secrets(by_ranges(os.fspath(given)))}
    is_near = Path(path).anchor == folder.anchor  # on Windows, the same drive
    return {"path": Path(os.path.relpath(path, folder) if is_near else path).as_posix()}


def located_file(entry: dict[str, str] | None, folder: Path) -> Any:
    return entry and (entry.get("name") or str(folder / entry["path"]))


def remembered_image(image: ImageSource | None, folder: Path) -> Any:
    if isinstance(image, (str, os.PathLike)):
        image = Raster(os.fspath(image))
    if isinstance(image, Raster):
        settings = {"crs": image.crs, "nodata": list(image.nodata.items())}
        return {**(remembered_file(image.path, folder) or {}), **settings}
    return image and [remembered_file(path, folder) for path in image]


def located_image(entry: Any, folder: Path) -> ImageSource | None:
    if isinstance(entry, dict):
        return Raster(located_file(entry, folder), entry["crs"], dict(entry["nodata"]))
    return entry and [located_file(part, folder) for part in entry]


def gathered(
    parameter: str, image: ImageSource, campaign: Path, copy: bool, monitor: Monitor
) -> ImageSource:
    """The image in the campaign's folder if it can be copied there, so that the folder can move."""
    if isinstance(image, Raster):
        return replace(image, path=_copied(parameter, image.path, campaign, copy, monitor))
    if isinstance(image, (str, os.PathLike)):
        return _copied(parameter, os.fspath(image), campaign, copy, monitor)
    return [
        _copied(f"{parameter}-{number}", os.fspath(part), campaign, copy, monitor)
        for number, part in enumerate(image, 1)
    ]


def _copied(parameter: str, path: str, campaign: Path, copy: bool, monitor: Monitor) -> str:
    if is_remote(by_ranges(path)):
        return path
    files = [Path(os.path.realpath(f)) for f in open_image(path, Monitor(info=str)).files]
    if all(campaign.parent in file.parents for file in files):
        return path
    main = Path(os.path.realpath(path))
    is_plain = main in files and main.suffix.lower() != ".vrt"
    is_plain &= all(file.is_file() and file.parent == main.parent for file in files)
    if not (copy and is_plain and sum(file.stat().st_size for file in files) <= MOST_COPIED):
        monitor.warn(
            f"{parameter} is outside the campaign's folder, and is not copied. If you move the "
            f"folder, give {parameter} to the next round, with REMEMBER."
        )
        return path
    target = campaign.parent / f"{campaign.stem}-{parameter.lower()}" / main.name
    with Outputs() as outputs:
        draft = outputs.draft_all({parameter: target}, [main.suffix.lower()])[parameter]
        with writing(str(target)):
            for file in files:
                shutil.copyfile(file, draft.path.with_name(file.name))
        outputs.publish()
    monitor.info(f"{parameter} is copied into {target.parent.name!r}, beside the campaign.")
    return str(target)
