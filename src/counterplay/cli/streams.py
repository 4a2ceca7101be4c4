"""Output that works in any encoding, as under a Latin-1 locale or a redirect on Windows."""

import codecs
import io
import sys
import unicodedata

_PLAINER = {"±": "+-", "×": "x", "→": "->", "…": "...", "•": "*", "–": "-", "│": "|", "─": "-", "━": "-"}
_HANDLER = "counterplay-plainer"


def tolerate_any_encoding() -> None:
    codecs.register_error(_HANDLER, _substitute)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)


def _substitute(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_plainer, error.object[error.start : error.end])), error.end


def _plainer(character: str) -> str:
    is_corner = unicodedata.name(character, "").startswith("BOX DRAWINGS")
    return _PLAINER.get(character, "+" if is_corner else ascii(character)[1:-1])
