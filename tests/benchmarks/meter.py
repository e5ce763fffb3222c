"""A relay on loopback that times each answer of a controller, from the request to the answer's first byte."""

import contextlib
import re
import select
import socket
import socketserver
import threading
import time
import urllib.parse

REQUEST = re.compile(rb"[A-Z]+ \S+ HTTP/1\.1\r\n")
HOST = re.compile(rb"(?im)^host:[^\r]*")
CHUNK = 1 << 20


class Meter(socketserver.ThreadingTCPServer):
    """A websocket's handshake counts as a request, and so does one that the client gives up on."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, controller):
        super().__init__(("127.0.0.1", 0), Relay)
        self.controller, self.answer_times = controller, []
        self.target = urllib.parse.urlsplit(controller.api.host)
        address = f"http://127.0.0.1:{self.server_address[1]}{self.target.path}"
        self.environment = {**controller.environment, "CONTROLLER_HOST": address}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def connect(self):
        host, is_secure = self.target.hostname, self.target.scheme == "https"
        plain = socket.create_connection((host, self.target.port or (443 if is_secure else 80)))
        return self.controller.tls.wrap_socket(plain, server_hostname=host) if is_secure else plain


class Relay(socketserver.BaseRequestHandler):
    sent_at = None

    def handle(self):
        with self.server.connect() as controller, contextlib.suppress(ConnectionError):
            while self.pass_on(controller):
                pass
        self.note_answer()

    def pass_on(self, controller):
        [source, *_], _, _ = select.select([self.request, controller], [], [])
        data = source.recv(CHUNK)
        if source is controller:
            self.note_answer()
            self.request.sendall(data)
        else:
            if REQUEST.match(data):
                data = HOST.sub(b"Host: " + self.server.target.netloc.encode(), data, count=1)
                self.sent_at = time.monotonic()
            controller.sendall(data)
        return bool(data)

    def note_answer(self):
        if self.sent_at is not None:
            self.server.answer_times.append(time.monotonic() - self.sent_at)
            self.sent_at = None
