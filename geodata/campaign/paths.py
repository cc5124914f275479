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
    parameter: str,
    image: ImageSource,
    campaign: Path,
    copy: bool,
    outputs: Outputs,
    monitor: Monitor,
) -> ImageSource:
    """The image where it will be once `outputs` are published: in the campaign's folder, if it
    can be, so that the folder can be moved."""
    if not isinstance(image, (str, os.PathLike, Raster)):
        return [
            os.fspath(gathered(parameter, part, campaign, copy, outputs, monitor))  # type: ignore[arg-type]
            for part in image
        ]
    given = image.path if isinstance(image, Raster) else os.fspath(image)
    if is_remote(by_ranges(given)):
        return image
    files = [Path(os.path.realpath(f)) for f in open_image(image, Monitor(info=str)).files]
    if all(campaign.parent in file.parents for file in files):
        return image
    are_files = all(
        file.is_file() for file in (Path(given), *files)
    ) and not given.lower().endswith(".vrt")
    if not (copy and are_files and sum(file.stat().st_size for file in files) <= MOST_COPIED):
        monitor.warn(
            f"{parameter} is outside the campaign's folder, and is not copied. If you move the "
            f"folder, give {parameter} to the next round, with REMEMBER."
        )
        return image
    main = Path(os.path.realpath(given))
    folder = campaign.parent / f"{campaign.stem}-{parameter.lower()}"
    draft = outputs.draft_all({parameter: folder / main.name}, [main.suffix.lower()])[parameter]
    with writing(str(folder)):
        for file in files:
            shutil.copyfile(file, draft.path.with_name(file.name))
    monitor.info(f"{parameter} is copied into {folder.name!r}, beside the campaign.")
    moved = str(folder / main.name)
    return replace(image, path=moved) if isinstance(image, Raster) else moved
