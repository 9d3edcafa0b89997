"""Keeping a worker small after a request that needed much memory."""

import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGE_BLOCK = 1024 * 1024
_LIBC = ctypes.CDLL(None)


def give_large_blocks_back() -> None:
    """Or glibc keeps the largest that each thread has used, such as a password hash's."""
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
        mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE_BLOCK)
        # One heap for all threads, so that each can use what another has freed.
        mallopt(_M_ARENA_MAX, 1)


def give_free_pages_back() -> None:
    """Unasked, glibc returns only those at the top of its heap, so a busy moment's would stay."""
    if malloc_trim := getattr(_LIBC, "malloc_trim", None):
        malloc_trim(0)
