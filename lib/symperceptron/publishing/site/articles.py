"""Each page's article as a script, for the search and the previews on other pages.

A page that is opened from the disk may load a script, but may not fetch another page.
"""

import json
import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx


def write_article(
    app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    if doctree is None:  # the index, or the search
        return
    # The colours of code are half of the bytes.
    html = re.sub(r"(?s)<pre>.*?</pre>", lambda m: re.sub("</?span.*?>", "", m[0]), context["body"])
    path = Path(app.outdir, "_articles", f"{pagename}.js")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"document.currentScript.article = {json.dumps(html)};\n", encoding="utf-8")
