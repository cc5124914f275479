"""Take the docs' pictures of the dock in the real desktop: python scripts/screenshots.py FOLDER

Add `dark` for the dark theme, or `sharp` for a screen of twice the density.
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from installed import Profile  # noqa: E402


def main(folder: str, *looks: str) -> None:
    target = Path(folder).resolve()
    target.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=Path.home()) as scratch:  # QGIS marks layers in /tmp as temporary
        os.chdir(scratch)
        profile = Profile(Path(scratch))
        profile.environment["QT_SCALE_FACTOR"] = "2" if "sharp" in looks else "1"
        script = ROOT / "scripts/screenshot_scenes.py"
        profile.desktop(script, str(target), *looks, screen="2900x1900")
        errors = json.loads(Path("seen.json").read_text())["errors"]
    sys.exit("\n".join(errors) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
