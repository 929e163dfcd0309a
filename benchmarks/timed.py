"""Runs `firesentry-data WORDS...`, and writes the seconds that it spent inside one of the package's functions to FILE.

    python timed.py FUNCTION FILE WORDS...

Importing the function's module is not in that time, but what the function imports when called is, such as PyTorch.
"""

import os
import sys
import time
from functools import wraps
from pathlib import Path

import firesentry_data as fs
from firesentry_data.cli import main


def fetch_first_frame(url: str) -> None:
    """Ask the viewer for what its page needs to show a frame."""
    from urllib.request import ProxyHandler, build_opener

    for route in ("", "api/pulse", "api/store", "api/region?region=A", "api/picture?region=A&frame=0&name=ir"):
        with build_opener(ProxyHandler({})).open(url + route) as answer:
            answer.read()


def time_calls(name: str, file: Path) -> None:
    lazily = fs.__getattr__

    def timed(function):
        @wraps(function)
        def call(*arguments, **options):
            began = time.perf_counter()
            result = function(*arguments, **options)
            if name == "view":
                fetch_first_frame(result.url)
            file.write_text(str(time.perf_counter() - began))
            if name == "view":
                os._exit(0)  # it would serve until interrupted
            return result

        return call

    fs.__getattr__ = lambda wanted: timed(lazily(wanted)) if wanted == name else lazily(wanted)


if __name__ == "__main__":
    time_calls(sys.argv.pop(1), Path(sys.argv.pop(1)))
    main()
