import time


def eventually(look):
    """What `look` returns, once that is true."""
    deadline = time.monotonic() + 30
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
