"""Markdown, maths and code as HTML that needs no script and no network, and can carry none."""

import html
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

LONGEST = 50_000  # characters; longer text is shown as it was typed
MATHML = """math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub
    msubsup msup mtable mtd mtext mtr munder munderover""".split()  # noqa: SIM905
MATH_ATTRIBUTES = {
    "accent",
    "columnalign",
    "display",
    "fence",
    "form",
    "mathvariant",
    "stretchy",
    "width",
}
INLINE_PICTURE = re.compile(r"data:image/(png|jpeg|gif);base64,[\w+/=]+")


def _maths(tex: str, options: dict[str, Any]) -> str:
    try:
        return convert(tex, display="block" if options["display_mode"] else "inline")
    except Exception:  # the converter has an error class for each way of being wrong
        return f"<code>{html.escape(tex)}</code>"


def _only_inline_pictures(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "src":
        return value if INLINE_PICTURE.fullmatch(value) else None
    return None if value.strip().lower().startswith("data:") else value


_PARSERS = {
    trusted: MarkdownIt("commonmark", {"html": trusted})
    .enable(["table", "strikethrough"])
    .use(dollarmath_plugin, renderer=_maths, double_inline=True, allow_labels=False)
    for trusted in (False, True)
}
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | set(MATHML),
    attributes={"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}}
    | dict.fromkeys(MATHML, MATH_ATTRIBUTES),
    url_schemes={"http", "https", "data"},
    attribute_filter=_only_inline_pictures,
)


@lru_cache(maxsize=256)
def prose(markdown: str) -> str:
    """The course's own markdown, in which HTML is meant as HTML."""
    return _CLEANER.clean(_PARSERS[True].render(markdown))


def students_prose(markdown: str, attachments: Any = None) -> str:
    """A student's markdown as one line of HTML, in which any HTML of theirs is text.

    Markdown parsers pass such a block through untouched, and the class keeps MathJax out of it,
    so it is as safe inside a notebook as it is in a page.
    """
    markdown = markdown.encode(errors="replace").decode()  # code can raise half a character
    if len(markdown) > LONGEST:
        body = f"<p>{html.escape(markdown)}</p>"
    else:
        body = _PARSERS[False].render(markdown)
        for name, picture in _pictures(attachments).items():
            body = body.replace(f'src="attachment:{name}"', f'src="{picture}"', 1)
    line = _CLEANER.clean(body).strip().replace("\n", "&#10;").replace("$", "&#36;")
    return f'<div class="tex2jax_ignore mathjax_ignore">{line}</div>'


def _pictures(attachments: Any) -> dict[str, str]:
    """Pictures pasted into a cell, such as a photo of a derivation, as data URLs."""
    found = {}
    for name, bundle in list(attachments.items())[:20] if isinstance(attachments, Mapping) else []:
        for kind, data in bundle.items() if isinstance(bundle, Mapping) else []:
            url = f"data:{kind};base64,{''.join(str(data).split())}"
            if INLINE_PICTURE.fullmatch(url):
                found[_PARSERS[False].normalizeLink(name)] = url
    return found


_LEXER, _FORMATTER = PythonLexer(), HtmlFormatter(nowrap=True)


@lru_cache(maxsize=256)
def python(code: str) -> str:
    return html.escape(code) if len(code) > LONGEST else highlight(code, _LEXER, _FORMATTER)
