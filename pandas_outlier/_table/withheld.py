"""Represent the levels that a saved file withholds, and recognize them in new rows."""

import hashlib
import hmac
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pandas_outlier._table.cells import distinct_values
from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field, level_text
from pandas_outlier._table.names import Names
from pandas_outlier._table.schema import read_new_rows

Secret = str | bytes | None

# With digests this long, two of a million values collide in one file out of thirty million.
DIGEST_BYTES = 8
# NIST asks for a salt of at least 128 bits.
SALT_BYTES = 16
# OWASP advises this many rounds of PBKDF2-HMAC-SHA256. They make each guess at a secret slow.
_ROUNDS = 600_000
# `read_csv` turns text of this format into a number, dropping a plus sign and leading zeros.
_NUMERIC_FORM = re.compile(r"\+?9+")


@dataclass(frozen=True)
class Key:
    """Hold the key of a file's HMAC digests. The file stores the salt, but never the material."""

    salt: bytes
    material: bytes = field(repr=False)

    @classmethod
    def derive(cls, secret: str | bytes, salt: bytes) -> "Key":
        """Stretch the user's secret into a key with PBKDF2-HMAC-SHA256."""
        if not isinstance(secret, str | bytes):
            raise TypeError(f"secret must be text or bytes; got {type(secret).__name__}.")
        if not secret:
            raise ValueError("secret is empty. Make one with secrets.token_hex().")
        data = secret.encode() if isinstance(secret, str) else secret
        return cls(salt, hashlib.pbkdf2_hmac("sha256", data, salt, _ROUNDS))

    def digest(self, purpose: str, data: bytes, size: int = DIGEST_BYTES) -> bytes:
        """Return a truncated HMAC-SHA256. Digests made for different purposes are unrelated."""
        return hmac.digest(self.material, purpose.encode() + b"\0" + data, "sha256")[:size]

    def level_digest(self, text: str) -> bytes:
        return self.digest("level", text.encode(errors="surrogatepass"))


class Hidden(str):
    """Stand for a level that was withheld. Its text is only the value's format, such as `AA-999`.

    Several levels of one column may therefore have the same text. A level that was saved with a
    secret also has a keyed digest of its value.
    """

    key: Key | None = None
    digest: bytes | None = None

    @classmethod
    def of(cls, form: str, key: Key | None, digest: bytes | None) -> "Hidden":
        level = cls(form)
        level.key, level.digest = key, digest
        return level


def key_of(levels: Iterable[Hashable]) -> Key | None:
    """Return the key of the levels' digests, or None if they have no digests."""
    return next((own.key for own in levels if isinstance(own, Hidden) and own.key), None)


def legible_texts(field: Field) -> list[str | None]:
    """Return each level's text, with None for hidden levels, whose spelling is unknown."""
    pairs = zip(field.levels, field.level_texts, strict=True)
    return [None if isinstance(level, Hidden) else text for level, text in pairs]


def recognize(levels: Sequence[Hashable], series: pd.Series) -> tuple[Hashable, ...]:
    """Return the levels, with the real value in place of each hidden one that the series holds.

    A value is recognized by its keyed digest. A number is also tried with the plus sign and the
    leading zeros that it may have lost in a CSV file.
    """
    if (key := key_of(levels)) is None:
        return tuple(levels)
    hidden = {j: level for j, level in enumerate(levels) if isinstance(level, Hidden)}
    positions = {level.digest: j for j, level in hidden.items()}
    forms = [form for form in set(hidden.values()) if _NUMERIC_FORM.fullmatch(form)]
    known = list(levels)
    for value in distinct_values(series)[1]:
        if (text := level_text(value)) is None:
            continue
        spellings = {text: value}
        if not isinstance(value, str):
            padded = (form.rstrip("9") + text.zfill(form.count("9")) for form in forms)
            spellings = {own: own for own in padded} | spellings
        for spelling, level in spellings.items():
            if (position := positions.get(key.level_digest(spelling))) is not None:
                known[position] = level
    return tuple(known)


def read_recognized_rows(
    frame: pd.DataFrame, schema: Iterable[Field], warns_of_levels: bool = True
) -> list[Column]:
    """Read new rows as `read_new_rows` does, for a model that may have hidden levels."""
    names, fields = Names(frame), list(schema)
    for j, own in enumerate(fields):
        if own.label in names and any(isinstance(level, Hidden) for level in own.levels):
            series = frame.iloc[:, names.position("", own.label)]
            levels = recognize(own.levels, series)
            fields[j] = replace(own, levels=levels + _equal_to_a_format(levels, series))
    return read_new_rows(frame, fields, warns_of_levels)


def _equal_to_a_format(levels: Sequence[Hashable], series: pd.Series) -> tuple[Hashable, ...]:
    """Return the new values that equal a format, as the filler 9999999999 does.

    Levels are looked up by their text and the last one wins, so these need levels of their own.
    """
    is_hidden = np.array([isinstance(level, Hidden) for level in levels])
    texts = np.array([level_text(level) for level in levels], dtype=object)
    forms = set(texts[is_hidden]) - set(texts[~is_hidden])
    return tuple(value for value in distinct_values(series)[1] if level_text(value) in forms)
