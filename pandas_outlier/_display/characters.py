"""Make visible the characters that neither a page nor a workbook can hold."""

import re

# XML 1.0 forbids most control characters, lone surrogates and two noncharacters.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def with_visible_controls(text: str) -> str:
    r"""Return `text` with each such character written as its Python escape, such as ``\x07``."""
    return _FORBIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)
