"""A report as a file to share. Each format is imported on use, so that the palette stays cheap."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ctxcore.export.errors import ExportFailed

if TYPE_CHECKING:
    from ctxcore.analysis import Report

__all__ = ["ExportFailed", "render", "write_report"]


def write_report(report: "Report", path: Path) -> None:
    """Write the format that the suffix names. After a failure, an existing file is as it was."""
    data = render(report, path.suffix)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            # A rename alone would replace a read-only file.
            target.open("ab").close()
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise ExportFailed(f"Cannot write {path}: {str(error.strerror).lower()}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def render(report: "Report", suffix: str) -> bytes:
    """The main thread, redacted, as the bytes of a .png, .svg, .html or .md file."""
    from ctxcore.export import card, content, html, markdown, png

    formats = {".png": card.draw, ".svg": card.draw, ".html": html.page, ".md": markdown.page}
    if (suffix := suffix.lower()) not in formats:
        cause = f"as {suffix!r}" if suffix else "to a name with no suffix"
        raise ExportFailed(f"Cannot export {cause}: use .png, .svg, .html or .md.")
    text = formats[suffix](content.describe(report))
    return png.rasterise(text) if suffix == ".png" else text.encode()
