"""Why an export could not be made."""

from ctxcore.model import InspectorError


class ExportFailed(InspectorError):
    """The suffix names no format, the path cannot be written, or no font can draw the card."""
