"""Jobs for other processes, which import this module."""

import errno
import logging
import os
import time

from firesentry_data.spec.errors import OutputExistsError


def die(progress):
    os._exit(9)


def refuse(progress):
    raise OutputExistsError("model")


def fill(progress):
    raise OSError(errno.ENOSPC, "No space left on device")


def report(progress):
    progress("Working", 1, 1)
    logging.getLogger("firesentry_data.test").warning("Take care")
    return os.getpid()


def linger(sign, progress):
    sign.touch()
    time.sleep(300)
