"""One colour for each layer, everywhere. They are Okabe and Ito's, which colour-blind readers can
tell apart, and they show on a light and on a dark page."""

from ctxcore.model import LAYERS

# From the bottom of a stack to its top.
LAYER_COLOURS = {
    "unlogged": "#A3A9B2",
    "system": "#0072B2",
    "task": "#009E73",
    "memory": "#CC79A7",
    "tool": "#E69F00",
}
LAYER_OF = {section: layer for layer, sections in LAYERS.items() for section in sections}
ALARM = "#D55E00"
GUIDE = "#7C8491"
