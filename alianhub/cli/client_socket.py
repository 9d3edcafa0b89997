"""A client's socket, with a limit to how long it may keep a thread waiting."""

import errno
import select
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from alianhub.waiting import waiting_on_others

PATIENCE_SECONDS = 20.0
# Each byte moved earns some patience back, so a transfer at this rate may go on for ever.
SLOWEST_BYTES_PER_SECOND = 1024

_WHY = b"The request arrived too slowly, and nothing was done. Send it again.\n"
_TOO_SLOW = (
    b"HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Type: text/plain\r\n"
    b"Content-Length: %d\r\n\r\n%b" % (len(_WHY), _WHY)
)


class _TooSlow(ConnectionResetError):
    """gunicorn closes such a connection, and logs nothing."""

    def __init__(self) -> None:
        super().__init__(errno.ECONNRESET, "The client is too slow")


class ClientSocket(socket.socket):
    __slots__ = ("_begun", "_head", "_patience")

    def begin_request(self) -> None:
        self._patience, self._begun, self._head = PATIENCE_SECONDS, False, b""

    def setblocking(self, _flag: bool, /) -> None:
        self.settimeout(None)

    def settimeout(self, seconds: float | None, /) -> None:
        """gunicorn sets the mode four times for a request, but no call here depends on it."""
        if seconds or self.gettimeout():
            super().settimeout(seconds)

    def flush(self) -> None:
        head, self._head = self._head, b""
        self._send(head)

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        if self.gettimeout():
            with waiting_on_others():
                return super().recv(size, flags)
        while True:
            try:
                data = super().recv(size, flags | socket.MSG_DONTWAIT)
            except BlockingIOError:
                self._wait(select.POLLIN)
            else:
                self._moved(len(data))
                return data

    def sendall(self, data: Any, _flags: int = 0, /) -> None:
        """The head of an answer waits for the next write, or `flush`: one packet costs less."""
        if not self._begun:
            self._begun, self._head = True, data
        else:
            head, self._head = self._head, b""
            self._send(head + data)

    def _send(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            try:
                sent = self.send(left, socket.MSG_DONTWAIT)
            except BlockingIOError:
                self._wait(select.POLLOUT)
            else:
                self._moved(sent)
                left = left[sent:]

    def _moved(self, count: int) -> None:
        self._patience = min(PATIENCE_SECONDS, self._patience + count / SLOWEST_BYTES_PER_SECOND)

    def _wait(self, event: int) -> None:
        poll, began = select.poll(), time.monotonic()
        poll.register(self, event)
        with waiting_on_others():
            ready = self._patience > 0 and poll.poll(self._patience * 1000)
        self._patience -= time.monotonic() - began
        if not ready:
            with suppress(OSError):
                if event == select.POLLIN:
                    self.send(_TOO_SLOW, socket.MSG_DONTWAIT)
                self.shutdown(socket.SHUT_WR)
            raise _TooSlow


class TlsSocket(ssl.SSLSocket):
    """For gunicorn's --certfile. Each wait is limited, but not their sum."""

    def do_handshake(self, block: bool = False) -> None:
        with self._patiently():
            super().do_handshake(block)

    def recv(self, buflen: int = 1024, flags: int = 0) -> bytes:
        with self._patiently():
            return super().recv(buflen, flags)

    def send(self, data: Any, flags: int = 0) -> int:
        with self._patiently():
            return super().send(data, flags)

    @contextmanager
    def _patiently(self) -> Iterator[None]:
        if self.gettimeout() is None:
            self.settimeout(PATIENCE_SECONDS)
        try:
            with waiting_on_others():
                yield
        except TimeoutError:
            raise _TooSlow from None
