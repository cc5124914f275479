"""A web server on loopback that serves ranges of one file, and counts them.

It is a process of its own, as GDAL holds Python's lock during some requests.
"""

import multiprocessing
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._answer()

    def do_GET(self):
        body, counts = self._answer(), self.server.counts
        with counts.sent.get_lock():
            if counts.sent.value + len(body) > counts.cut_after.value:
                body = body[: len(body) // 2]
            counts.sent.value += len(body)
        self.wfile.write(body)

    def _answer(self) -> bytes:
        file, body, status = self.server.file, b"", 404
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if self.path.partition("?")[0] == f"/{file.name}":
            body, status = self.server.content, 206 if asked else 200
        self.send_response(status)
        if status == 206:
            first, last = int(asked[1]), min(int(asked[2]), len(body) - 1)
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(body)}")
            body = body[first : last + 1]
        self.send_header("Accept-Ranges", "bytes")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


def _serve(file, counts, ports):
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.file, server.content, server.counts = file, file.read_bytes(), counts
    ports.put(server.server_port)
    server.serve_forever()


@contextmanager
def served(file):
    """Gives `url`, `sent.value` in bytes, and `cut_after.value`, past which answers break off."""
    spawn = multiprocessing.get_context("spawn")
    counts = SimpleNamespace(sent=spawn.Value("q", 0), cut_after=spawn.Value("q", 2**62))
    file, ports = Path(file).resolve(), spawn.Queue()
    process = spawn.Process(target=_serve, args=(file, counts, ports), daemon=True)
    process.start()
    try:
        url = f"http://127.0.0.1:{ports.get(timeout=60)}/{file.name}"
        yield SimpleNamespace(url=url, **vars(counts))
    finally:
        process.kill()
        process.join()
