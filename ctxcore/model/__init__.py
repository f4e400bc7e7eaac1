"""The project's vocabulary: blocks, stays, cuts, calls, threads and sessions."""

from ctxcore.model.block import LAYERS, SECTIONS, Author, Block, Kind, Role, Section
from ctxcore.model.calibration import Calibration
from ctxcore.model.errors import (
    InspectorError,
    InvalidMessage,
    InvalidPolicy,
    UnreadableLog,
    WindowOverflow,
)
from ctxcore.model.recorder import Mark, Recorder
from ctxcore.model.thread import (
    Call,
    Cut,
    Event,
    LogWarning,
    Rewind,
    Session,
    Stay,
    Swap,
    Thread,
    Usage,
    without_moves,
)
from ctxcore.model.window import Band, Place, Window

__all__ = [
    "LAYERS",
    "SECTIONS",
    "Author",
    "Band",
    "Block",
    "Calibration",
    "Call",
    "Cut",
    "Event",
    "InspectorError",
    "InvalidMessage",
    "InvalidPolicy",
    "Kind",
    "LogWarning",
    "Mark",
    "Place",
    "Recorder",
    "Rewind",
    "Role",
    "Section",
    "Session",
    "Stay",
    "Swap",
    "Thread",
    "UnreadableLog",
    "Usage",
    "Window",
    "WindowOverflow",
    "without_moves",
]
