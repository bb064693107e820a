"""The few calls of Aravis, the GenICam library, that a camera needs, made through ctypes."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marble_line.devices.protocols import DeviceError

LIBRARY = "libaravis-0.8.so.0"
BUFFERS = 4


class _GError(ctypes.Structure):
    _fields_ = (("domain", c_uint), ("code", c_int), ("message", c_char_p))


#: Each function's result and arguments. Those of a camera take a `GError **` after these.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "update_device_list": (None,),
    "get_n_devices": (c_uint,),
    "get_device_id": (c_char_p, c_uint),
    "get_device_serial_nbr": (c_char_p, c_uint),
    "camera_new": (c_void_p, c_char_p),
    "camera_is_feature_available": (c_int, c_void_p, c_char_p),
    "camera_get_string": (c_char_p, c_void_p, c_char_p),
    "camera_set_string": (None, c_void_p, c_char_p, c_char_p),
    "camera_set_trigger": (None, c_void_p, c_char_p),
    "camera_set_exposure_time": (None, c_void_p, c_double),
    "camera_get_payload": (c_uint, c_void_p),
    "camera_create_stream": (c_void_p, c_void_p, c_void_p, c_void_p),
    "camera_start_acquisition": (None, c_void_p),
    "camera_stop_acquisition": (None, c_void_p),
    "camera_software_trigger": (None, c_void_p),
    "stream_push_buffer": (None, c_void_p, c_void_p),
    "stream_timeout_pop_buffer": (c_void_p, c_void_p, c_uint64),
    "buffer_new_allocate": (c_void_p, c_size_t),
    "buffer_get_status": (c_int, c_void_p),
    "buffer_get_system_timestamp": (c_uint64, c_void_p),
    "buffer_get_image_width": (c_int, c_void_p),
    "buffer_get_image_height": (c_int, c_void_p),
    "buffer_get_image_padding": (None, c_void_p, POINTER(c_int), POINTER(c_int)),
    "buffer_get_image_data": (POINTER(ctypes.c_uint8), c_void_p, POINTER(c_size_t)),
}


@cache
def _library() -> Any:
    try:
        library = ctypes.CDLL(LIBRARY)
        for name, (result, *arguments) in _FUNCTIONS.items():
            function = getattr(library, f"arv_{name}")
            function.restype = result
            function.argtypes = arguments + [c_void_p] * name.startswith("camera_")
    except (OSError, AttributeError) as error:
        raise DeviceError(
            "GenICam cameras need Aravis 0.8.25 or later; run: sudo apt install aravis-tools"
        ) from error
    library.g_object_unref.argtypes = library.g_error_free.argtypes = [c_void_p]
    return library


def call(name: str, *arguments: Any) -> Any:
    """Call `arv_<name>`, with texts for bytes. Any error that it gives is a `DeviceError`."""
    error = POINTER(_GError)()
    given: list[Any] = [each.encode() if isinstance(each, str) else each for each in arguments]
    result = getattr(_library(), f"arv_{name}")(
        *given, *[byref(error)] * name.startswith("camera_")
    )
    if error:
        message = error.contents.message.decode(errors="replace")
        _library().g_error_free(error)
        raise DeviceError(f"the GenICam camera failed: {message}")
    return result.decode(errors="replace") if isinstance(result, bytes) else result


def release(handle: int | None) -> None:
    """Let go of a camera or a stream."""
    if handle:
        _library().g_object_unref(handle)


def cameras_found() -> dict[str, str]:
    """The ID of each camera on USB and on the local networks, by its serial number."""
    call("update_device_list")
    numbers = range(call("get_n_devices"))
    return {call("get_device_serial_nbr", n): call("get_device_id", n) for n in numbers}


def open_stream(camera: int) -> int:
    """Make a camera's stream, with buffers for its frames."""
    size, stream = (
        call("camera_get_payload", camera),
        call("camera_create_stream", camera, None, None),
    )
    for _ in range(BUFFERS):
        call("stream_push_buffer", stream, call("buffer_new_allocate", size))
    return stream


class RawFrame(NamedTuple):
    """A frame as the camera sent it. `data` is None unless every packet of it arrived."""

    arrived: float  # seconds since 1970, at its first packet
    width: int = 0
    height: int = 0
    padding: int = 0  # bytes after each row
    data: NDArray[np.uint8] | None = None


def next_frame(stream: int, timeout: float) -> RawFrame | None:
    """The oldest frame that has arrived, or arrives within so many seconds."""
    with _borrowed(stream, timeout) as buffer:
        if not buffer:
            return None
        arrived = call("buffer_get_system_timestamp", buffer) / 1e9
        if call("buffer_get_status", buffer) != 0:
            return RawFrame(arrived)
        size, padding, unused = c_size_t(), c_int(), c_int()
        call("buffer_get_image_padding", buffer, byref(padding), byref(unused))
        data = np.ctypeslib.as_array(
            call("buffer_get_image_data", buffer, byref(size)), [size.value]
        )
        width, height = (call(f"buffer_get_image_{side}", buffer) for side in ("width", "height"))
        return RawFrame(arrived, width, height, padding.value, data.copy())


@contextmanager
def _borrowed(stream: int, timeout: float) -> Iterator[int | None]:
    buffer = call("stream_timeout_pop_buffer", stream, max(round(timeout * 1e6), 1))
    try:
        yield buffer
    finally:
        if buffer:
            call("stream_push_buffer", stream, buffer)
