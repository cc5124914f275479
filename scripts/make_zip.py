"""Write the installable plugin into a folder: python3 scripts/make_zip.py dist"""

import sys
from configparser import ConfigParser
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("algorithms", "core", "geodata", "jobs", "layers", "ui")
PATTERNS = (
    *("__init__.py", "plugin.py", "metadata.txt", "resources.qrc", "LICENSE", "*.md"),
    *("docs/*", "icons/*.svg", "i18n/*.qm", "sample/*.tif", "sample/*.gpkg", "sample/*.md"),
    *(f"{package}/**/*.py" for package in PACKAGES),
)


def make_zip(folder: Path) -> Path:
    metadata = ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"truthtrail-{metadata['general']['version']}.zip"
    with ZipFile(target, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in sorted(file for pattern in PATTERNS for file in ROOT.glob(pattern)):
            archive.write(file, "truthtrail" / file.relative_to(ROOT))
    return target


if __name__ == "__main__":
    print(make_zip(Path(sys.argv[1])))
