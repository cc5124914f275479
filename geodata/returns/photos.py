"""Photos, which are kept in a folder beside the campaign."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from ..outputs import Outputs, safe_name, writing

PICTURES = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".webp")


def find_photo(typed: str, folder: Path | None) -> Path | None:
    """The picture that a cell names, if it is within the folder that came home.

    Devices may write their own full path, so ever shorter ends of it are tried.
    """
    parts = PurePosixPath(typed.replace("\\", "/").lstrip("/")).parts
    if folder is None or not parts or not parts[-1].lower().endswith(PICTURES):
        return None
    endings = [parts[first:] for first in range(len(parts))] + [("DCIM", parts[-1])]
    files = [Path(os.path.realpath(folder.joinpath(*ending))) for ending in endings]
    return next((f for f in files if folder.resolve() in f.parents and os.path.isfile(f)), None)


def photo_names(cell: str) -> list[str]:
    return list(filter(None, re.split(r"\s*[;\n]\s*", cell)))


def kept_name(photo: Path, campaign: Path) -> str:
    """Its path from the campaign's folder. Its content is in the name, so no two can clash."""
    digest = hashlib.sha256(photo.read_bytes()).hexdigest()[:12]
    return f"{campaign.stem}-photos/{safe_name(photo.stem)}-{digest}{photo.suffix.lower()}"


def keep_photos(photos: Iterable[Path], campaign: Path) -> int:
    """Copy in those that are not there yet, each whole or not at all, and count them."""
    new = {campaign.parent / kept_name(photo, campaign): photo for photo in photos}
    new = {target: photo for target, photo in new.items() if not target.exists()}
    with Outputs() as outputs:
        for target, photo in new.items():
            draft = outputs.draft_all({"A photo": target}, PICTURES)["A photo"]
            with writing(str(target)):
                draft.path.write_bytes(photo.read_bytes())
        outputs.publish()
    return len(new)
