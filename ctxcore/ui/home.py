"""Where the app's own files are."""

from pathlib import Path

_BESIDE_PACKAGE = Path(__file__).resolve().parents[2]
# A wheel holds app.py, pages/ and the samples in a folder of their own.
_INSTALLED = _BESIDE_PACKAGE / "ctxcore_app"
HOME = _INSTALLED if _INSTALLED.is_dir() else _BESIDE_PACKAGE

SAMPLES = {
    "Two rules forgotten": HOME / "sample_sessions/forgot-the-rules.jsonl",
    "订单客服 in a loop": HOME / "sample_sessions/order-support-zh.json",
    "Tools eat the window": HOME / "sample_sessions/tools-eat-the-window.jsonl",
    "A healthy session": HOME / "sample_sessions/healthy.jsonl",
}

# How `ctxinspect open` hands its arguments to the pages.
LOG_VARIABLE = "CTXINSPECT_LOG"
FORMAT_VARIABLE = "CTXINSPECT_FORMAT"
ROOT_VARIABLE = "CTXINSPECT_ROOT"
