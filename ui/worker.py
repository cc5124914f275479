"""Work that runs off the interface's thread, one piece at a time and in order."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback, QgsTask
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..core.errors import TruthTrailError


class Run(QgsProcessingFeedback):
    """Runs algorithms, and keeps what they say. They see no project, so it may change meanwhile."""

    def __init__(self) -> None:
        super().__init__(False)
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._error = ""

    def __call__(self, name: str, **parameters: Any) -> dict[str, Any]:
        algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"truthtrail:{name}")
        results, is_done = algorithm.run(parameters, QgsProcessingContext(), self)
        if not is_done:
            raise TruthTrailError(self._error)
        return results

    def pushInfo(self, text: str) -> None:
        self.notes.append(text)

    def pushWarning(self, text: str) -> None:
        self.warnings.append(text)

    def reportError(self, text: str, is_fatal: bool = False) -> None:
        self._error = text


@dataclass(eq=False)
class Work:
    title: str
    do: Callable[
        [Run], Any
    ]  # on another thread: it may touch no widget, and no layer of the project
    then: Callable[[Work], None]  # on the interface's, however it ended
    is_vital: bool = False  # it stores what the user has typed, so nothing cancels it
    run: Run = field(default_factory=Run)
    result: Any = None
    error: Exception | None = None

    def __post_init__(self) -> None:
        self._begun, self._ended = threading.Lock(), threading.Event()

    def complete(self) -> None:
        """Do it, or wait for the thread that is doing it."""
        if self._begun.acquire(blocking=False):
            try:
                if not self.run.isCanceled():
                    self.result = self.do(self.run)
            except Exception as error:  # noqa: BLE001 - the interface's thread reports it
                self.error = error
            finally:
                self._ended.set()
        self._ended.wait()

    def cancel(self) -> None:
        if not self.is_vital:
            self.run.cancel()


class _Task(QgsTask):
    def __init__(self, work: Work) -> None:
        flags = QgsTask.Flags() if work.is_vital else QgsTask.Flags(QgsTask.Flag.CanCancel)
        quiet = getattr(QgsTask.Flag, "Silent", QgsTask.Flags())  # from QGIS 3.26
        super().__init__(f"TruthTrail: {work.title}", flags | quiet)
        self._work = work
        work.run.progressChanged.connect(self.setProgress)

    def run(self) -> bool:
        self._work.complete()
        return True

    def cancel(self) -> None:
        self._work.cancel()


class Worker(QObject):
    changed = pyqtSignal()  # something has begun or ended
    progressed = pyqtSignal(float)  # per cent

    def __init__(self, parent: QObject, must_wait: Callable[[], bool]) -> None:
        """While a task runs, each call into QGIS from this thread waits for Python's lock. So no
        task begins while `must_wait`; `resume` says when that may be over."""
        super().__init__(parent)
        self._must_wait = must_wait
        self._queue: deque[Work] = deque()  # the first is under way
        self._task: _Task | None = None

    @property
    def current(self) -> Work | None:
        return self._queue[0] if self._queue else None

    def has(self, title: str, waiting: bool = False) -> bool:
        return any(work.title == title for work in list(self._queue)[waiting:])

    def submit(self, work: Work) -> None:
        """What is vital goes ahead of all else that waits."""
        behind = [i for i, other in enumerate(self._queue) if i and not other.is_vital]
        self._queue.insert(behind[0] if work.is_vital and behind else len(self._queue), work)
        self.resume()
        self.changed.emit()

    def cancel(self) -> None:
        for work in self._queue:
            work.cancel()

    def stop(self) -> list[Work]:
        """Finish what is vital and drop the rest, with no `then`. Gives the vital that failed."""
        self.cancel()
        queue, self._queue = self._queue, deque()
        for work in queue:
            work.complete()
        if self._task is not None:
            self._task.taskCompleted.disconnect(self._end)
            self._task = None
        self.changed.emit()
        return [work for work in queue if work.is_vital and work.error]

    def resume(self) -> None:
        if self._task is not None or not self._queue or self._must_wait():
            return
        self._task = _Task(self._queue[0])
        self._task.progressChanged.connect(self.progressed)
        self._task.taskCompleted.connect(self._end)
        QgsApplication.taskManager().addTask(self._task)

    def _end(self) -> None:
        work, self._task = self._queue.popleft(), None
        try:
            work.then(work)
        finally:
            self.resume()
            self.changed.emit()
