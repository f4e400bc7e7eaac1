"""The report as one HTML file that runs no script and makes no request."""

from base64 import b64encode
from hashlib import sha256
from html import escape

from ctxcore.export import card
from ctxcore.export.content import Content, Table

_STYLE = """
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #1B1F24; background: #FFF;
  font: 15px/1.5 system-ui, sans-serif }
svg { width: 100%; height: auto; border: 1px solid #D9DDE3; border-radius: 8px }
h1, p, li { overflow-wrap: anywhere } h1 { font-size: 1.2rem } h2 { font-size: 1.1rem }
section { margin: 2rem 0; overflow-x: auto } table { width: 100%; border-collapse: collapse }
th, td { padding: .4rem 1rem .4rem 0; border-bottom: 1px solid #D9DDE3; text-align: left;
  vertical-align: top; max-width: 22rem; overflow-wrap: break-word }
th, p { color: #565E6A }
"""


def page(content: Content) -> str:
    digest = b64encode(sha256(_STYLE.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Context report</title><style>{_STYLE}</style></head><body>
{card.draw(content)}
<h1>{escape(content.thread.verdict)}</h1><p>{escape(content.source)}</p>
{"".join(map(_section, content.tables))}
<p>{content.redaction} Made by Context Inspector.</p>
</body></html>
"""


def _section(table: Table) -> str:
    if table.columns:
        head = "".join(f"<th>{column}</th>" for column in table.columns)
        rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in table.rows)
        body = f"<table>{''.join(f'<tr>{row}</tr>' for row in (head, *rows))}</table>"
    else:
        body = f"<ul>{''.join(f'<li>{escape(item)}</li>' for (item,) in table.rows)}</ul>"
    return f"<section><h2>{table.title}</h2>{body}</section>\n"
