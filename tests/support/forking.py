"""Servers forked from a process that has imported `alianhub`: imports are most of a start."""

import multiprocessing
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from tempfile import TemporaryDirectory

from flask import Flask
from jinja2 import FileSystemBytecodeCache

from alianhub.__main__ import run

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.preloaded"])


class _Templates(FileSystemBytecodeCache):
    """Compiled templates, which the forked servers share. Some of them cannot write files."""

    def dump_bytecode(self, bucket):
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def _template_folder():
    return TemporaryDirectory()


def _become(arguments, env, cwd, log, templates):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    with log.open("a") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
    Flask.jinja_options = {"bytecode_cache": _Templates(templates)}
    sys.argv[1:] = arguments
    run()


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, env, cwd, log):
        given = (arguments, env, cwd, log, _template_folder().name)
        self._process = _forks.Process(target=_become, args=given)
        self._process.start()
        self.pid = self._process.pid
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("alianhub", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)
