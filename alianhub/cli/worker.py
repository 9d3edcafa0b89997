"""gunicorn's gthread worker, with its threads scheduled another way.

gthread hands each request from a polling thread to another and back, which costs as much as
answering it, and a slow client keeps one of its few threads. Here the thread that polls also
answers. When it is away too long, the main thread starts another, and a thread that waits for a
client or an outside service does not count as one of `threads`.
"""

import os
import selectors
import threading
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from gunicorn.http.errors import ParseException
from gunicorn.workers.gthread import ThreadWorker

from alianhub.cli.client_socket import ClientSocket
from alianhub.cli.oversized import refusal_of
from alianhub.edge.memory import give_free_pages_back
from alianhub.waiting import WAITING

_TICK_SECONDS = 0.01
_TICKS_BEFORE_RESTING = 10
_TRIM_EVERY_SECONDS = 15
# How long a stopping worker leaves an idle connection open, for a request that is on its way.
_LINGER_SECONDS = 0.5
# Of a body that was refused unread. The answer has promised to keep the connection open.
_MOST_DRAINED = 32 * 1024 * 1024

_KEEP_OPEN: Future[bool] = Future()
_KEEP_OPEN.set_result(True)


def jobs_of(app: Any) -> Any:
    """None under --reload while the code has a syntax error: gunicorn then serves a stand-in."""
    return getattr(app, "extensions", {}).get("jobs")


def _remember_settings(cfg: Any) -> None:
    """A request reads some thirty, each through a failed look-up. None changes within a worker."""
    plain = (name for name in cfg.settings if not hasattr(type(cfg), name))
    vars(cfg).update({name: getattr(cfg, name) for name in plain})


class Worker(ThreadWorker):  # type: ignore[misc]
    alive: bool

    def get_thread_pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.worker_connections, "request")

    def run(self) -> None:
        _remember_settings(self.cfg)
        self._ready: deque[Any] = deque()
        self._answering: set[int] = set()
        # Whoever holds this may touch the poller and the lists of connections.
        self._polling = threading.Lock()
        self._stirred = threading.Event()
        self._taken, self._tidied_at, self._accept_from = 0, 0.0, 0.0
        queue = self.method_queue
        self.poller.register(queue.fileno(), selectors.EVENT_READ, queue.run_callbacks)
        stop_at = self._supervise()
        if jobs := jobs_of(self.wsgi):
            self.notify()
            jobs.stop(stop_at - time.monotonic())
        self.handle_quit()

    def handle_quit(self, *_signal: object) -> None:
        # An ordinary exit waits for every thread, even one that a stalled client holds.
        os._exit(0)

    def _supervise(self) -> float:
        """Until told to stop and drained. Returns the moment by which to have ended."""
        seen, quiet, checked_at, trimmed_at, stop_at = -1, 0, 0.0, 0.0, None
        while True:
            now = time.monotonic()
            if now - checked_at > 1:
                checked_at = now
                self.notify()
                self.alive = self.alive and self.is_parent_alive()
            if now - trimmed_at > _TRIM_EVERY_SECONDS:
                trimmed_at = now
                give_free_pages_back()
            if not self.alive:
                stop_at = stop_at or now + self.cfg.graceful_timeout - 1
                if now > stop_at or not (self.nr_conns or self._accepting):
                    return float(stop_at)
            if self._polling.locked():
                quiet = quiet + 1 if seen == self._taken else 0
            else:
                working, quiet = len(self._answering - WAITING), 0
                if not working or (seen == self._taken and working < self.cfg.threads):
                    self.tpool.submit(self._serve)
            seen = self._taken
            if quiet > _TICKS_BEFORE_RESTING:
                self._stirred.clear()
                if seen == self._taken:
                    self._stirred.wait(0.2)
            else:
                time.sleep(_TICK_SECONDS)

    def _serve(self) -> None:
        """Take requests and answer them, until another thread is found at work."""
        me, finish = threading.get_ident(), None
        try:
            while self._polling.acquire(blocking=False):
                try:
                    if finish:
                        finish()
                    conn = self._next()
                    self._answering.add(me)
                finally:
                    self._polling.release()
                if not self._stirred.is_set():
                    self._stirred.set()
                finish = partial(self._finish, conn, self._answer(conn))
                # One is quicker than two: they would take turns to write, each with a cold cache.
                if self._answering - WAITING - {me}:
                    break
            if finish:
                self.method_queue.defer(finish)
        except Exception:
            self.log.exception("A worker's thread failed")
        finally:
            self._answering.discard(me)

    def _next(self) -> Any:
        while True:
            if not self.alive or time.monotonic() - self._tidied_at > 0.1:
                self._tidy()
            if self._ready:
                self._taken += 1
                return self._ready.popleft()
            self.wait_for_and_dispatch_events(0.5 if self.alive else 0.05)

    def _tidy(self) -> None:
        self._tidied_at = now = time.monotonic()
        has_room = self.nr_conns < self.worker_connections and now >= self._accept_from
        self.set_accept_enabled(self.alive and has_room)
        if not self.alive:
            for conn in (*self.pending_conns, *self.keepalived_conns):
                conn.timeout = min(conn.timeout, now + _LINGER_SECONDS)
        self.murder_keepalived()
        self.murder_pending()

    def accept(self, listener: Any) -> None:
        try:
            super().accept(listener)
        except OSError as error:
            # Out of descriptors. The listener stays readable, so rest until connections close.
            self.log.error("Cannot accept a connection: %s", error)
            self.set_accept_enabled(False)
            self._accept_from = time.monotonic() + 1

    def enqueue_req(self, conn: Any) -> None:
        if conn.initialized or conn.data_ready:
            self._ready.append(conn)
            return
        # A new connection. Browsers open spare ones, so it gets no thread until it speaks.
        conn.sock = ClientSocket(fileno=conn.sock.detach())
        conn.set_timeout()
        self.pending_conns.append(conn)
        wake = partial(self.on_pending_socket_readable, conn)
        self.poller.register(conn.sock, selectors.EVENT_READ, wake)

    def _answer(self, conn: Any) -> bool:
        """Whether the connection stays open."""
        client = conn.sock
        # With gunicorn's own TLS, the socket has become another kind.
        ours = isinstance(client, ClientSocket)
        if ours:
            client.begin_request()
        with suppress(OSError, ParseException):
            stays = self.handle(conn)
            if ours:
                client.flush()
            if stays and conn.parser.finish_body(max_bytes=_MOST_DRAINED):
                return True
            conn.close(graceful=True)
        conn.close()
        return False

    def handle_error(self, req: Any, client: Any, addr: Any, exc: BaseException) -> None:
        if refusal := refusal_of(exc, self.cfg):
            client.sendall(refusal)
        else:
            super().handle_error(req, client, addr, exc)

    def _keepalive_after(self, _conn: Any, keepalive: bool) -> bool:
        return keepalive

    def _finish(self, conn: Any, stays: bool) -> None:
        if stays:
            self.finish_request(conn, _KEEP_OPEN)
        else:
            self.nr_conns -= 1
