import re
from base64 import b64encode
from hashlib import sha256
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from ctxcore.export import render

MARKUP = [
    '"></text></svg><script>alert(1)</script><img src="//example.com/a.png"> &amp; ]]>',
    "![a](http://example.com/a.png) [b](c) <http://example.com> www.example.com @team #12",
    "a | b \\| `c` ``example.com`` **d** _e_ ~~f~~ $g$ \\",
    "# heading",
    "1. item",
    "---",
]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.texts.append(data)


def test_markdown_has_the_rows(made):
    lines = render(made(cuts=1), ".md").decode().splitlines()
    assert {
        "**“leave config/ alone” left the window.**",
        "| Peak window | 12,000 | tokens, reported, at call 1 |",
        "| harm | leave config/ alone | leave config/ alone | 1 | 4, 9 |",
        "| compaction | 2 | 9 | 4,321 | – |",
        "| leave config/ alone | 4 | unsure from call 2 "
        "| Call 2, line 9: it is close: “leave config/ alone” |",
        "- the system prompt",
        "- Line 7: leave config/ alone",
    } <= set(lines)


def test_both_documents_have_the_same_sections(sample):
    titles = ["Figures", "Findings", "Cuts", "Rules", "Reference budgets"]
    titles.append("What the log does not show")
    assert re.findall("## (.*)", render(sample, ".md").decode()) == titles
    assert re.findall("<h2>(.*?)</h2>", render(sample, ".html").decode()) == titles


@pytest.mark.parametrize("suffix", [".svg", ".html", ".md"])
def test_other_threads_are_counted_and_not_shown(made, suffix):
    report = made()
    report.threads += made("a side call").threads * 2
    text = render(report, suffix).decode()
    assert "2 other threads not shown" in text and "a side call" not in text


@pytest.mark.parametrize("text", MARKUP)
def test_log_text_stays_text_in_markdown(made, text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    rendered = parser.render(render(made(text, lacks=[text]), ".md").decode())
    page = Page(rendered)
    assert page.tags - {"code"} == Page(parser.render(render(made(), ".md").decode())).tags
    assert {text, f"Line 7: {text}"} <= set("".join(page.texts).splitlines())
    assert not re.search("example|@team|#12", re.sub("<code>.*?</code>", "", rendered))


@pytest.mark.parametrize("text", MARKUP)
def test_log_text_stays_text_in_html(made, text):
    page, plain = (Page(render(r, ".html").decode()) for r in (made(text), made()))
    assert (page.tags, page.attributes) == (plain.tags, plain.attributes)
    assert "svg" in page.tags and "script" not in page.tags and text in page.texts
    assert not page.attributes & {"src", "href", "style"}


def test_the_html_allows_only_its_own_style(made):
    page = render(made(), ".html")
    style = re.search(rb"(?s)<style>(.*)</style>", page)[1]
    assert b"default-src 'none'; style-src 'sha256-" + b64encode(sha256(style).digest()) in page


def test_what_xml_cannot_hold_is_replaced(made):
    card = ElementTree.fromstring(render(made("a\x00\x1b\ud800\uffff\u202e\n<b>"), ".svg"))
    assert card.get("aria-label") == "“a" + "\ufffd" * 5 + " <b>” left the window."
