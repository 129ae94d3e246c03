"""Stand-ins for `render` that go wrong on one file. They run in the sandbox, without Django."""

import ctypes
import signal

from gallery.imaging.renditions import render

MARK = b"the bad one"


def raises(file):
    if file.read().endswith(MARK):
        raise TypeError("unforeseen")
    return render(file)


def crashes(file):
    if file.read().endswith(MARK):
        ctypes.string_at(0)
    return render(file)


def hoards(file):
    if file.read().endswith(MARK):
        bytearray(2 * 10**9)
    return render(file)


def spins(file):
    if file.read().endswith(MARK):
        seconds, _ = signal.getitimer(signal.ITIMER_PROF)
        signal.setitimer(signal.ITIMER_PROF, seconds / 100)
        while True:
            pass
    return render(file)
