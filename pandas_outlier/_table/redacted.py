"""Represent the levels that were redacted from a saved file, and recognize them in new rows."""

import hashlib
import hmac
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from pandas_outlier._table.cells import distinct_values
from pandas_outlier._table.field import Field, level_text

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


class RedactedLevel(str):
    """A level that a saved file must not reveal. Its text is only its format, such as `AA-999`.

    Several levels of one column may therefore have the same text. A level that was saved with a
    secret also has a keyed digest of its value.
    """

    key: Key | None = None
    digest: bytes | None = None

    @classmethod
    def of(cls, form: str, key: Key | None, digest: bytes | None) -> "RedactedLevel":
        level = cls(form)
        level.key, level.digest = key, digest
        return level


def key_of(levels: Iterable[Hashable]) -> Key | None:
    """Return the key of the levels' digests, or None if they have no digests."""
    return next((own.key for own in levels if isinstance(own, RedactedLevel) and own.key), None)


def legible_texts(field: Field) -> list[str | None]:
    """Return each level's text, with None for redacted levels, whose spelling is unknown."""
    pairs = zip(field.levels, field.level_texts, strict=True)
    return [None if isinstance(level, RedactedLevel) else text for level, text in pairs]


def recognize(levels: Sequence[Hashable], series: pd.Series) -> tuple[Hashable, ...]:
    """Return the levels, with the real value in place of each redacted one that the series holds.

    A value is recognized by its keyed digest. A number is also tried with the plus sign and the
    leading zeros that it may have lost in a CSV file.
    """
    if (key := key_of(levels)) is None:
        return tuple(levels)
    hidden = {j: level for j, level in enumerate(levels) if isinstance(level, RedactedLevel)}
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


def with_recognized_levels(field: Field, series: pd.Series) -> Field:
    """Return the field with which to read new rows, in case some of its levels are redacted.

    A new value may also equal a format, as the filler 9999999999 does. Levels are looked up by
    their text and the last one wins, so such a value is appended as a level of its own.
    """
    if not any(isinstance(level, RedactedLevel) for level in field.levels):
        return field
    known = replace(field, levels=recognize(field.levels, series))
    forms = set(known.level_texts) - set(legible_texts(known))
    lookalikes = [value for value in distinct_values(series)[1] if level_text(value) in forms]
    return replace(field, levels=(*known.levels, *lookalikes))
