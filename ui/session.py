"""The campaign that the dock has open, and the work that is done on it."""

from __future__ import annotations

import re
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import Qgis, QgsMessageLog, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QFileSystemWatcher, QObject, Qt, QTimer, pyqtSignal
from qgis.utils import OverrideCursor

from ..core.errors import TruthTrailError
from ..core.libraries import require
from ..core.options import PROJECT_ENTRY
from .group import Group
from .words import tr
from .worker import Run, Work, Worker

if TYPE_CHECKING:
    from ..jobs import Overview

PARAMETER = re.compile(r"(?<![\w'])(?!UTF|JPEG|JSON|EPSG)[A-Z][A-Z_]{3,}(?![\w'])")
ONE_LINE = 90  # characters
Action = Callable[[Run, str], Any]  # of the campaign's path


class Session(QObject):
    switched = pyqtSignal()  # to another campaign, or to none
    updated = pyqtSignal()  # it has a new overview

    def __init__(self, iface: QgisInterface, parent: QObject) -> None:
        super().__init__(parent)
        self.iface, self.group = iface, Group(iface, self)
        self.worker = Worker(self, lambda: self.group.is_busy)
        self.group.changed.connect(self.worker.resume)
        self.path = ""
        self.overview: Overview | None = None
        self.day_settings: Callable[[], dict[str, Any]] = dict  # as the page for plans has them
        self._read_at = 0  # the file's time of change when it was last read
        self._watcher, self._settled = QFileSystemWatcher(self), QTimer(self)
        self._settled.setSingleShot(True)
        self._watcher.fileChanged.connect(lambda: self._settled.start(500))
        self._settled.timeout.connect(self._follow_file)

    def open(self, path: str, then: Callable[[], None] = lambda: None) -> None:
        self.start(tr("Opening the campaign"), path, lambda *_: None, then)

    def start(self, title: str, path: str, action: Action, then: Callable[[], None]) -> None:
        """Switch to the campaign that an action makes. Until it has, the old one stays open."""

        def switch(work: Work) -> None:
            if self._has_succeeded(work):
                self.close()
                self.path = path
                self._watcher.addPath(path)
                project = QgsProject.instance()
                if remembered() != path:
                    project.writeEntry(*PROJECT_ENTRY, project.writePath(path))
                self._take(*work.result[1:])
                then()

        if not self.worker.has(title):
            self.worker.submit(Work(title, lambda run: _with_overview(action, run, path), switch))

    def close(self) -> None:
        """Labels that were typed are stored first."""
        for work in self.worker.stop():
            self.say(
                tr("A label was not stored. {cause}", cause=work.error), Qgis.MessageLevel.Critical
            )
        if self.path:
            self._watcher.removePath(self.path)
        self.path, self.overview = "", None
        self.group.forget()
        self.switched.emit()

    def forget(self) -> None:
        """Close the campaign, and take it out of the project."""
        self.close()
        self.group.remove()
        QgsProject.instance().removeEntry(*PROJECT_ENTRY)

    def do(
        self,
        title: str,
        action: Action,
        then: Callable[[Any, Run], None] = lambda *_: None,
        otherwise: Callable[[], None] = lambda: None,
        is_vital: bool = False,
    ) -> None:
        """Queue an action. `then` gets its result, once the overview is up to date."""

        def end(work: Work) -> None:
            if self._has_succeeded(work):
                self._take(*work.result[1:])
                then(work.result[0], work.run)
            else:
                otherwise()

        path = self.path
        self.worker.submit(
            Work(title, lambda run: _with_overview(action, run, path), end, is_vital)
        )

    def do_now(self, action: Callable[[Run], Any]) -> bool:
        """For what needs the interface's thread. Says whether it succeeded."""
        work = Work("", action, lambda _: None)
        with OverrideCursor(Qt.CursorShape.WaitCursor):
            work.complete()
        return self._has_succeeded(work)

    def say(
        self, text: str, level: Qgis.MessageLevel = Qgis.MessageLevel.Info, link: str = ""
    ) -> None:
        """In the message bar. An error stays until it is closed."""
        bar, seconds = self.iface.messageBar(), 0 if level == Qgis.MessageLevel.Critical else 12
        shown = f"<span>{escape(text)}</span>"
        if link:
            shown += f' <a href="{Path(link).as_uri()}">{escape(Path(link).name)}</a>'
        if len(text) > ONE_LINE:  # the bar would cut the remedy off
            bar.pushMessage("TruthTrail", shown, text, level, seconds)
        else:
            bar.pushMessage("TruthTrail", shown, level, seconds)

    def output(self, name: str) -> str:
        """A path for a layer that the dock makes. Windows cannot replace one that is shown."""
        return str(Path(self.path).with_name(f"{Path(self.path).stem}-maps") / name)

    def _has_succeeded(self, work: Work) -> bool:
        if work.error is not None and not isinstance(work.error, TruthTrailError):
            raise work.error
        if work.error is not None and not work.run.isCanceled():
            self.say(_plainly(str(work.error)), Qgis.MessageLevel.Critical)
        elif work.result is not None and (warnings := work.run.warnings):
            more = tr("{count} more are in the log.", count=len(warnings) - 1) * (len(warnings) > 1)
            self.say(f"{_plainly(warnings[0])} {more}", Qgis.MessageLevel.Warning)
        for line in (*work.run.notes, *work.run.warnings):
            QgsMessageLog.logMessage(line, "TruthTrail", Qgis.MessageLevel.Info, False)
        return work.result is not None

    def _take(self, overview: Overview, read_at: int) -> None:
        self.overview, self._read_at = overview, read_at
        self.group.show(overview)
        self.updated.emit()

    def _follow_file(self) -> None:
        """The toolbox, or a colleague, may have changed the campaign."""
        if (
            self.path
            and not self.worker.current
            and _changed_at(self.path) not in (0, self._read_at)
        ):
            self.do(tr("Opening the campaign"), lambda *_: None)


def remembered() -> str:
    """The path of the project's campaign, or ""."""
    project = QgsProject.instance()
    path = project.readEntry(*PROJECT_ENTRY)[0]
    return path and str(Path(project.readPath(path)))


def _with_overview(action: Action, run: Run, path: str) -> tuple[Any, Overview, int]:
    require("scipy", "TruthTrail")
    from ..jobs import overview  # on this thread, as loading the libraries takes a second

    result, read_at = action(run, path), _changed_at(path)
    return result, overview(path), read_at


def _plainly(message: str) -> str:
    """The dock has no fields with the names of parameters, so those become words."""
    words = PARAMETER.sub(lambda name: name[0].lower().replace("_", " "), message)
    return re.sub(r"(^|\. )([a-z])", lambda start: start[1] + start[2].upper(), words)


def _changed_at(path: str) -> int:
    return Path(path).stat().st_mtime_ns if Path(path).exists() else 0
