"""append=False. The library moves other processes' old logs aside, but adds to this one's."""

import fcntl
import glob
import os
import re

from .._native import helper

_HEADER_SIZE = 52


def _candidates(name: str) -> list[str]:
    """The files that the library may have made of this name, for any rank."""
    meanings = {"p": str(os.getpid()), "h": glob.escape(os.uname().nodename), "r": "[0-9]*"}

    def expand(part: str) -> str:
        return re.sub("%(.)", lambda sign: meanings.get(sign[1].lower(), "%"), glob.escape(part))

    stem, extension = map(expand, os.path.splitext(name))
    return [
        path
        for rank in ("", ".rank[0-9]*")
        for process in ("", f".pid{os.getpid()}")
        for path in glob.glob(stem + rank + process + extension)
    ]


def _names_this_process(start: bytes) -> bool:
    """A start chunk has two numbers in LEB128, a time and a process id, and then a host's name."""
    number = rb"[\x80-\xff]*[\x00-\x7f]"
    found = re.match(rb"%s(%s)([^\0]*)\0gpulog" % (number, number), start[_HEADER_SIZE:])
    return (
        found is not None
        and sum((byte & 127) << 7 * place for place, byte in enumerate(found[1])) == os.getpid()
        and found[2] == os.fsencode(os.uname().nodename)
    )


def _is_being_written(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:  # some cluster file systems have no locks
        return isinstance(error, BlockingIOError)
    return False


def empty_own_log(name: str) -> None:
    for path in filter(os.path.isfile, _candidates(name)):
        with open(path, "rb") as file:
            if not _names_this_process(file.read(512)) or _is_being_written(file.fileno()):
                continue
        real = os.fsencode(os.path.realpath(path))
        named = glob.glob(glob.escape(real) + b".part[0-9]*")
        for part in [one for one in named if helper().gl_tables_include(real, one)]:
            os.unlink(part)
        os.truncate(path, 0)
