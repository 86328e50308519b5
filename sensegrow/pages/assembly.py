"""Assemble a page: one HTML file that holds its style, its data, and the scripts that draw them."""

import base64
import gzip
import hashlib
from collections.abc import Sequence
from importlib import resources

import msgspec

from sensegrow.bootstrap.core.threads import map_ahead

_DETAILS_IN_A_PART = 200  # a part is unpacked when one of its words, classes or concepts is first shown
_PACKED = 200_000  # bytes of JSON, above which it is compressed
_REPORT_SCRIPTS = ("data.js", "address.js", "charts.js", "lines.js", "audits.js", "layout.js")
_LIVE_SCRIPTS = ("serving.js", "correcting.js")


def _data_element(name: str, value: object) -> str:
    """Return a script element that holds a value as JSON. Every "<" is escaped, so no text can end the element."""
    content = msgspec.json.encode(value)
    if len(content) > _PACKED:
        content = base64.b64encode(gzip.compress(content, 6, mtime=0))
    return f'<script type="application/json" id="data-{name}">' + content.decode().replace("<", "\\u003c") + "</script>"


def _asset(name: str) -> str:
    return (resources.files("sensegrow.pages") / name).read_text(encoding="utf-8")


def page(name: str, scripts: Sequence[str], data: str = "", connects: bool = False) -> str:
    """Assemble a page's HTML, with a security policy that lets only our script run, whatever the corpus holds.

    `scripts` names bundled files, `data` is HTML for the body, and `connects` allows requests to the page's server.
    """
    script = "\n".join(map(_asset, ("dom.js", "finding.js", *scripts)))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}{"; connect-src 'self'" if connects else ""}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>sensegrow {name}</title>
<style>{_asset("style.css")}</style>
</head>
<body class="{name}">
<noscript>This page needs JavaScript.</noscript>
{data}
<script>{script}</script>
</body>
</html>
"""


def report_page(
    scripts: Sequence[str], overview: object, details: Sequence[object], live: bool, label_script: str = "one_label.js"
) -> str:
    """Assemble a report from a task's own scripts and data. `live` says that `review` serves it.

    `overview` is loaded first. `details` has an entry for each word, class or concept, which is loaded on demand.
    `label_script` has the control that corrects a line of a live report.
    """
    elements = [_data_element("page", {"live": live, "part": _DETAILS_IN_A_PART}), _data_element("overview", overview)]
    parts = [details[start : start + _DETAILS_IN_A_PART] for start in range(0, len(details), _DETAILS_IN_A_PART)]
    elements += map_ahead(lambda number: _data_element(str(number), parts[number]), range(len(parts)))
    live_scripts = (*_LIVE_SCRIPTS, label_script) if live else ()
    return page("report", (*_REPORT_SCRIPTS, *live_scripts, *scripts), "\n".join(elements), connects=live)
