import io
import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from PIL import Image

from ctxcore.export import ExportFailed, png, render
from ctxcore.export.palette import ALARM, LAYER_COLOURS

CHINESE = "退款金额超过五百元必须转人工审核，"


def drawn(report):
    return ElementTree.fromstring(render(report, ".svg"))


def texts(report):
    return [text.text for text in drawn(report).findall(".//{*}text")]


def bands(report):
    """Each filled area's lower and upper edge, in pixels from the top."""
    paths = [(p.get("fill"), p.get("d")) for p in drawn(report).findall("{*}path")]
    heights = {fill: [*map(float, re.findall(r"V([\d.]+)", d))] for fill, d in paths if "V" in d}
    return {fill: (max(ys), min(ys)) for fill, ys in heights.items()}


def picture(report):
    try:
        return Image.open(io.BytesIO(render(report, ".png"))).convert("RGB")
    except ExportFailed:
        if any("notosanscjk" in name for name in png._installed()):
            raise
        pytest.skip("the system has no font for this text")


def test_the_sample_card_tells_its_story(sample):
    shown = texts(sample)
    assert sample.threads[0].verdict in " ".join(shown)
    assert {"151,987", "limit 200k", "usable 152k", "compaction, call 70", "1 cut"} <= set(shown)
    assert "The log does not show: the system prompt; the tool definitions." in shown


def test_layers_stack_to_scale_in_the_palettes_order(made):
    found = bands(made())
    assert list(found) == list(LAYER_COLOURS.values())
    heights = [low - high for low, high in found.values()]
    assert [round(12 * height / sum(heights)) for height in heights] == [2, 1, 2, 3, 4]


def test_a_replay_carries_unlogged_on_top(made):
    assert list(bands(made(windows="replayed")))[-1] == LAYER_COLOURS["unlogged"]


def test_negative_unlogged_hatches_the_top_of_the_stack(made):
    found = bands(made(unlogged=-4_000))
    assert found["url(#hatch)"] == found[LAYER_COLOURS["tool"]]
    assert LAYER_COLOURS["unlogged"] not in found


def test_a_far_limit_is_named_and_not_drawn(made):
    report = made(limit_tokens=1_000_000, usable_tokens=None)
    assert "limit 1M: far above this chart" in texts(report)
    assert bands(report) == bands(made(limit_tokens=None, usable_tokens=None))


def test_every_cut_is_marked(made):
    marks = drawn(made(calls=3_000, cuts=200)).findall(f"{{*}}path[@fill='{ALARM}']")
    assert len(marks) == 200 + 1  # and the legend's


def test_a_long_rule_is_shortened_and_the_verdict_keeps_its_end(made):
    assert "…”leftthewindow." in "".join(texts(made(CHINESE * 40))).replace(" ", "")


@pytest.mark.parametrize("text", [CHINESE * 20, "W" * 500])
@pytest.mark.parametrize(("calls", "cuts"), [(1, 0), (1, 1), (3, 200), (3_000, 0), (3_000, 200)])
def test_labels_stay_apart_and_on_the_card(made, text, calls, cuts):
    card = drawn(made(text, calls, cuts, unlogged=-500))
    boxes = []
    for line in card.findall("{*}g"):
        size = float(line.get("font-size"))
        for run in line:
            x, y, width = (float(run.get(name)) for name in ("x", "y", "textLength"))
            assert 0 < x < x + width < 1_200 and size < y < int(card.get("height"))
            boxes.append((x, x + width - 0.2, y - 0.8 * size, y + 0.2 * size))
    for a, b in combinations(boxes, 2):
        assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2]


def test_the_png_has_its_layers_and_its_verdict(made):
    image = picture(made())
    colours = {"#{:02X}{:02X}{:02X}".format(*rgb) for _, rgb in image.getcolors(1 << 20)}
    assert image.width == 1_800 and set(LAYER_COLOURS.values()) <= colours
    assert image.crop((72, 110, 700, 170)).convert("L").getextrema()[0] < 50


def test_chinese_is_drawn_as_glyphs_not_boxes(made):
    assert picture(made("退款")).tobytes() != picture(made("审核")).tobytes()


def test_without_a_font_the_png_is_refused(made, monkeypatch, tmp_path):
    (tmp_path / "arial.ttf").write_text("not a font")
    monkeypatch.setattr(png, "_FOLDERS", [str(tmp_path)])
    with pytest.raises(ExportFailed, match="No installed font has '退'"):
        render(made("退"), ".png")
