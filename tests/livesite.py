"""A server that a test scripts, standing in for somebody's live app, and a way to play a page by its names."""

import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from jamel_workbench.records.code import KINDS


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.seen.append((self.command, self.path, self.headers))
        if self.headers.get("Upgrade") == "websocket":
            return self.converse()
        page = site.pages.get(self.path.partition("?")[0], (404, {}, "Not found"))
        page = page(self) if callable(page) else page
        status, headers, text = page if isinstance(page, tuple) else (200, {}, page)
        with suppress(OSError):
            self.send_response(status)
            for name, value in ({"Content-Type": "text/html; charset=utf-8"} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())
        return None

    do_POST = do_PUT = do_DELETE = do_GET

    def converse(self):
        """Accepts a WebSocket, and notes its first message."""
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = b64encode(sha1(key.encode()).digest()).decode()
        lines = ["HTTP/1.1 101 OK", "Upgrade: websocket", "Connection: Upgrade", f"Sec-WebSocket-Accept: {accept}"]
        with suppress(OSError):
            self.wfile.write("\r\n".join([*lines, "", ""]).encode())
            self.server.sockets.append(self.wfile)
            if self.rfile.read(1) == b"\x81":
                self.server.seen.append(("WebSocket", self.path, {}))
                self.rfile.read()

    def log_message(self, *message):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.seen, self.sockets, self.closing = pages, [], [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    @property
    def writes(self):
        return [(method, path) for method, path, _ in self.seen if method != "GET"]

    def stall(self, request):
        self.closing.wait()
        return ""


@contextmanager
def live_site(pages, certificate_folder=None):
    """Serves `pages`: each path's HTML, or (status, headers, text), or a function of the request."""
    with Site(pages) as site:
        if certificate_folder:
            pem = certificate_folder / "local.pem"
            request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
            subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pem)
            site.socket = context.wrap_socket(site.socket, server_side=True, do_handshake_on_connect=False)
            site.url, site.handle_error = site.url.replace("http", "https"), lambda *_: None
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield site
        finally:
            site.closing.set()
            site.shutdown()


class Player:
    def __init__(self, env, seed=0):
        self.env, self.scripts = env, {}
        self.startup = self._note(env.reset(seed=seed)[1]["outcome"])

    def _note(self, outcome):
        self.scripts |= {script.key: script for script in outcome.scripts}
        return outcome

    @property
    def names(self):
        return [slot.name for slot in self.env.observation.slots if slot.role != "page"]

    @property
    def text(self):
        return self.env.observation.text

    def slot(self, name):
        assert name in [slot.name for slot in self.env.observation.slots], self.text
        return next(slot for slot in self.env.observation.slots if slot.name == name)

    def do(self, action):
        return self._note(self.env.step(action)[4]["outcome"])

    def use(self, name, manner=None):
        """Takes a control's first candidate, or the one with that manner."""
        return self.do(next(each.action for each in self.slot(name).candidates if manner in (None, each.manner)))

    def evaluate(self, expression):
        async def ask():
            return await self.env.window.tab.top.start(expression)

        return self.env.chromium.run(ask())["result"].get("value")

    def functions(self, units):
        """The names of the declared functions among `units`."""
        texts = (
            self.scripts[key].source[unit["start"] : unit["end"]]
            for key, rows in units.items()
            for unit in self.scripts[key].units[rows]
            if KINDS[unit["kind"]] == "functions"
        )
        return {
            text.partition("(")[0].split()[-1] for text in texts if text.startswith(("function ", "async function "))
        }
