"""On the app's PYTHONPATH, this writes down every other host that its Python code turns to."""

import os
import sys


def _watch(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost", None):
        with open(os.environ["OUTSIDE_LOG"], "a") as log:  # noqa: PTH123
            print(event, host, file=log)


sys.addaudithook(_watch)
