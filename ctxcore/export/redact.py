"""Takes secrets and personal details out of a report, before anything is shortened or escaped.

Every pattern takes linear time: an unbounded run ends the match, or is tried once per stretch of
text. Vendors' lengths are minimums well under the real ones, so that a key cut short still matches.
"""

import re
from functools import cache
from typing import Any, cast

from ctxcore.analysis.report import Report

MASK = "[redacted]"

_VENDOR_KEYS = (
    r"(?:\bsk-|sk-(?:ant|proj|or)-|\bxai-|\bpplx-|\btvly-|\bnvapi-|\bpypi-Ag)(?=[\w-]{0,60}[A-Z\d])"
    r"[\w-]{12,}",
    r"(?:[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-\d|AIza|GOCSPX-"
    r"|ya29\.|shp(?:at|ss|ca)_|do[opr]_v1_|lsv2_|pcsk_|lin_api_|sb_secret_|dckr_pat_)[\w-]{8,}",
    r"\b(?:hf_|npm_|gsk_|r8_|sbp_|ntn_|dapi|key-)[A-Za-z\d]{24,}",
    r"(?:AKIA|ASIA)[A-Z\d]{12,}|\b(?:LTAI|AKID)[A-Za-z\d]{12,}|\bSK[a-f\d]{32}",
    r"\b(?:SG\.|hvs\.|eyJ)[\w-]{10,}(?:\.[\w-]+)*|\b\d{8,10}:AA[\w-]{20,}",
    r"\b[a-f\d]{32}\.[A-Za-z\d]{16}\b",  # Zhipu
)
_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_-]pass|pwd|secret(?:[_-]?key(?:_base)?)?|token|credentials?"
    r"|(?:api|access|private|account|auth|signing|encryption|master)[ _-]?key"
    r"|密码|密碼|密钥|金鑰|口令|令牌)"
)
_QUOTED = r"""(?<=")[^"\n]{1,200}(?=")|(?<=')[^'\n]{1,200}(?=')"""
_STOP = r"""\s"'`“”\u3000-\u9fff\uff00-\uffef"""
_BARE = rf"[^{_STOP}]*[^{_STOP}.,;)]"
_VALUE = rf"""\\?["'`“]?+(?!\[redacted)(?P<secret>{_QUOTED}|{_BARE})"""
_USER = r"""[^\s/\\"'`“”:;,()<>，。；]"""
_PHONES = (
    r"\+[1-9](?:[ ().-]{0,2}\d){8,14}",
    r"(?:\(\d{3}\) ?|[2-9]\d\d[-.])\d{3}[-.]\d{4}",
    r"1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0\d{2,3}-\d{7,8}",
)
# What is masked is the group `secret`, or else the whole match.
_SECRETS = (
    r"(?s)-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z\d ]{1,50}-----|\Z)",
    r"://(?!git@)(?P<secret>[^\s/]+)@",
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]+)",
    r"(?i)[?&](?:key|sig|(?:x-amz-)?signature)=(?P<secret>[\w%+/=-]+)",
    *_VENDOR_KEYS,
    r"""(?i)authorization\\?["']?[:=] ?\\?["']?(?:bearer|basic|token) (?P<secret>[\w.~+/=-]+)""",
    r"(?i)\bbearer +(?=[a-z]{20}|[a-z-]{0,19}(?:[\d_]|\.\w))(?P<secret>[\w.~+/=-]{7,}[\w=])",
    rf"""(?i){_NAME}\\?["'`*]{{0,2}}\s{{0,20}}+(?:=>|:=|==?|:|：)\s{{0,20}}+{_VALUE}""",
    # In a sentence, only what is quoted or has a digit or a sign: "the token is expired" stays.
    rf"""(?i){_NAME}(?: is | ?(?:是|为|為) ?)(?=["'`“]|[!-~]{{0,40}}[\d@#$%^&*_]){_VALUE}""",
    rf"(?i)--(?:[a-z]{{1,20}}-)?{_NAME} (?!-){_VALUE}",
    r"\bcurl\b[^\n]{0,200}? (?:-u|--user) (?P<secret>\S+)",
    r"(?<![\w.%+-])(?!git@)[\w.%+-]++@(?!\dx\.)(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}",
    rf"(?<![\w+-])(?<!\d[.,])(?:{'|'.join(_PHONES)})(?!\w|[.-]\d)",
)
_HOMES = (
    r"(?i)\b[a-z]:[\\/]{1,2}users[\\/]{1,2}"
    rf"(?:{_USER}{{1,30}} {_USER}{{1,30}}(?=\\)|{_USER}+(?<!\.))",
    rf"(?<![\w.~])(?:(?:/mnt/[a-z]|/c|/var)?/(?:Users|home)/{_USER}+(?<!\.)|/root(?=/))",
    # Claude Code names a project's folder after its path.
    r"(?<=/)-(?:Users|home)-\w+",
)
# ASCII, so that a Chinese character beside a secret is a word boundary.
_MASKS = {re.compile(pattern, re.ASCII): MASK for pattern in _SECRETS} | {
    re.compile(pattern, re.ASCII): "~" for pattern in _HOMES
}
# What XML or UTF-8 cannot hold, and what reorders the text around it.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def redact(report: Report) -> tuple[Report, int]:
    """A copy whose every string is one printable line, and how many distinct values were masked."""
    found: set[str] = set()

    @cache
    def clean(text: str) -> str:
        return _UNPRINTABLE.sub("\ufffd", " ".join(redact_text(text, found).split()))

    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {walk(k): walk(v) for k, v in cast(dict[Any, Any], value).items()}
        if isinstance(value, list | tuple):
            return [walk(item) for item in cast(list[Any], value)]
        return clean(value) if isinstance(value, str) else value

    return Report.model_validate(walk(report.model_dump())), len(found)


def redact_text(text: str, found: set[str]) -> str:
    """The text with its secrets masked. Each of them is added to `found`."""

    def mask(match: re.Match[str]) -> str:
        start, end = match.span(match.lastgroup or 0)
        found.add(match.string[start:end])
        before, after = match.string[match.start() : start], match.string[end : match.end()]
        return f"{before}{_MASKS[match.re]}{after}"

    for pattern in _MASKS:
        text = pattern.sub(mask, text)
    return text
