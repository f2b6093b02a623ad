"""A proxy that makes a local server seem remote, by delaying what passes in both directions."""

import queue
import socket
import tempfile
import threading
import time
from contextlib import suppress


def in_background(function, *args):
    threading.Thread(target=function, args=args, daemon=True).start()


class DelayingProxy:
    def __init__(self, address, round_trip):
        self.address = address
        self.delay = round_trip / 2

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory(prefix="ingot-proxy-", dir="/tmp")
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(f"{self.folder.name}/.s.PGSQL.{self.address.port}")
        self.listener.listen()
        in_background(self.accept)
        return self.address.but(host=self.folder.name)

    def __exit__(self, *_):
        self.listener.close()
        self.folder.cleanup()

    def accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.socket(socket.AF_UNIX)
                server.connect(f"{self.address.host}/.s.PGSQL.{self.address.port}")
                for source, sink in [(client, server), (server, client)]:
                    in_flight = queue.SimpleQueue()
                    in_background(self.receive, source, in_flight)
                    in_background(self.deliver, in_flight, sink)

    def receive(self, source, in_flight):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                in_flight.put((time.perf_counter() + self.delay, data))
        in_flight.put(None)

    def deliver(self, in_flight, sink):
        with suppress(OSError):
            for due, data in iter(in_flight.get, None):
                time.sleep(max(0, due - time.perf_counter()))
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
