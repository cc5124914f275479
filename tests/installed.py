"""The zip in an empty profile, out of the checkout's sight."""

import os
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

from make_zip import make_zip

OPTIONAL_LIBRARIES = ("sklearn", "networkx", "laspy", "onnx", "onnxruntime")


class Profile:
    def __init__(self, folder: Path, hidden=()):
        self.folder = folder
        self.settings = folder / "profiles/default/QGIS/QGIS3.ini"
        with ZipFile(make_zip(folder)) as archive:
            archive.extractall(folder / "profiles/default/python/plugins")
        self.settings.parent.mkdir()
        self.settings.write_text(
            "[PythonPlugins]\ntruthtrail=true\n[fonts]\ndownloadMissingFonts=false\n"
            "[core]\nNewsFeed\\httpsfeedqgisorg\\disabled=true\n"
            "[app]\nplugin_installer\\checkOnStart=false\n"
            "[plugin-manager]\nautomatically-check-for-updates=false\n"
        )
        (folder / "hidden").mkdir()
        for name in hidden:
            (folder / f"hidden/{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
        self.environment = {
            **os.environ,
            "PYTHONPATH": str(folder / "hidden"),
            "QGIS_CUSTOM_CONFIG_PATH": str(folder),
            "QT_QPA_PLATFORM": "offscreen",
            "XDG_RUNTIME_DIR": str(folder),
        }

    def qgis_process(self, algorithm, **parameters):
        wrapper = shutil.which("qgis_process")
        program = shutil.which(f"{wrapper}.bin") or wrapper  # Debian's wrapper is broken
        arguments = [f"{name}={value}" for name, value in parameters.items()]
        return self._run([program, "run", f"truthtrail:{algorithm}", "--", *arguments])

    def desktop(self, script: Path, *arguments: str, screen="1500x950"):
        """The script finds the arguments in SCRIPT_ARGUMENTS, and may import its neighbours."""
        display = ["xvfb-run", "-a", "-s", f"-screen 0 {screen}x24", "env", "QT_QPA_PLATFORM=xcb"]
        path = os.pathsep.join([self.environment["PYTHONPATH"], str(Path(__file__).parent)])
        display += [
            f"PYTHONPATH={path}",
            f"SCRIPT_ARGUMENTS={' '.join(arguments)}",
            f"HOME={self.folder}",
        ]
        options = ["--nologo", "--noversioncheck", "--profiles-path", self.folder, "--code", script]
        return self._run([*display, "qgis", *options])

    def _run(self, command):
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=170
        )
