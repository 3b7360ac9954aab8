#!/usr/bin/env python3
"""Declares and writes events from Python, with nothing but ctypes.

usage: CTFTRACE_OUTPUT=trace from_python.py [path/to/libctftrace.so]
"""
import ctypes
import os
import sys

MISSING = 2**64 - 1


class Value(ctypes.Structure):
    """struct ctftrace_value"""

    class Content(ctypes.Union):
        _fields_ = [("u", ctypes.c_uint64), ("f", ctypes.c_double), ("pointer", ctypes.c_char_p)]

    _anonymous_ = ["content"]
    _fields_ = [("content", Content), ("size", ctypes.c_uint64)]


def value_of(given: int | float | str | bytes | None) -> Value:
    if isinstance(given, str):
        given = given.encode()
    if isinstance(given, bytes):
        return Value(pointer=given, size=len(given))
    if isinstance(given, float):
        return Value(f=given)
    return Value(size=MISSING) if given is None else Value(u=given)


def check(result: int) -> None:
    if result < 0:
        raise OSError(-result, os.strerror(-result))


class Event:
    def __init__(self, library: ctypes.CDLL, name: str, fields: str) -> None:
        self.library, self.handle = library, ctypes.c_void_p()
        check(library.ctftrace_declare(ctypes.byref(self.handle), name.encode(), fields.encode()))

    def __call__(self, *given: int | float | str | bytes | None) -> None:
        if self.library.ctftrace_event_enabled(self.handle):
            values = (Value * len(given))(*map(value_of, given))
            check(self.library.ctftrace_write(self.handle, values, ctypes.c_size_t(len(given))))


def main() -> None:
    library = ctypes.CDLL(sys.argv[1] if sys.argv[1:] else "libctftrace.so")
    request = Event(library, "python:request",
                    "(u32, id), (string, path), (enumeration(u8, (get), (put)), method),"
                    "(optional(f64), seconds)")
    request(1, "/index.html", 0, 0.25)
    request(2, "/größe", 1, None)


if __name__ == "__main__":
    main()
