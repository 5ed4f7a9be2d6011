"""Replace a baseline's identifiers by their formats and by digests, which still show repeats."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pandas_outlier._table.cells import read_category
from pandas_outlier._table.column import Column, combined_codes
from pandas_outlier._table.field import Field
from pandas_outlier._table.redacted import DIGEST_BYTES, SALT_BYTES, Key, RedactedLevel

# A digest is held as one little-endian unsigned integer.
DIGEST = np.dtype(f"<u{DIGEST_BYTES}")


@dataclass(frozen=True, eq=False, kw_only=True)
class DigestField(Field):
    """Describe an identifier column whose values were replaced by digests.

    Each distinct identifier has a position. For text, the level at that position is its format,
    so levels repeat. A number is held as its position plus a half, which no identifier equals.

    A digest is the salted BLAKE2b of the identifier's text. Anyone can compute that, so it never
    goes into a file: `keyed` turns it into an HMAC, and `without_digests` into a serial number.
    """

    digests: np.ndarray  # By position. That of a missing value is 0.
    salt: bytes  # Empty if the digests are serial numbers.
    key: Key | None = None
    is_key: bool  # Whether the values were unique beyond chance, which their formats cannot show.


def is_format_only(field: Field) -> bool:
    """Return whether the column's values are lost, so that no new value can equal one of them."""
    return isinstance(field, DigestField) and not field.salt


def form_of(text: str) -> str:
    """Return a text's format, with 9 for a digit and A or a for a letter, as in AA-999."""
    return "".join(map(_class_of, text))


def _class_of(sign: str) -> str:
    if sign.isalpha():
        return "A" if sign.isupper() else "a"
    return "9" if sign.isalnum() else sign


def as_digests(column: Column, is_key: bool) -> Column:
    """Return the column with its values replaced by their formats and salted digests."""
    if isinstance(column.field, DigestField):
        return column
    slots, texts = _texts(column)
    salt = os.urandom(SALT_BYTES)  # No result depends on it.
    forms = Column(Field(column.label, "number"), np.where(column.missing, np.nan, 0))
    # Numbers with more digits than a float holds are kept apart as text.
    if column.is_category or column.field.offset:
        shapes = pd.Series([text and form_of(text) for text in texts], dtype=object)
        forms = read_category(column.label, shapes).take(slots)
    if any(isinstance(level, RedactedLevel) for level in column.field.levels):
        return with_digests(forms, np.where(column.missing, 0, slots + 1), b"", is_key)
    return with_digests(forms, _digests(texts, salt)[slots], salt, is_key)


def keyed(column: Column, key: Key) -> Column:
    """Return a column of digests with an HMAC of each digest in the digest's place."""
    field = column.field
    assert isinstance(field, DigestField)
    if field.key or not field.salt:
        return column
    return column.with_field(digests=_keyed_digests(field.digests, key), key=key)


def without_digests(column: Column, whole_rows: np.ndarray) -> Column:
    """Return a column of digests with serial numbers in their place.

    A key keeps its few repeats. In any other column, two rows share a serial number only if they
    are copies, as `whole_rows` numbers them. One person's rows thus cannot be linked, and no check
    expects a value that it could not recognize.
    """
    field = column.field
    assert isinstance(field, DigestField)
    groups = combined_codes([column.values] if field.is_key else [column.values, whole_rows])
    serials = np.where(column.missing, 0, groups + 1)
    return with_digests(forms_and_digests(column)[0], serials, b"", field.is_key)


def with_digests(
    forms: Column, digests: np.ndarray, salt: bytes, is_key: bool, key: Key | None = None
) -> Column:
    """Return a column with a `DigestField` field, from each row's format and digest.

    Positions are a fixed shuffle of the order of first appearance. They thus reveal nothing about
    the digests, are the same under any key, and do not correlate with other columns.
    """
    appearance, distinct = pd.factorize(digests.astype(DIGEST))
    slots = np.random.default_rng(0).permutation(len(distinct))[appearance]
    first = np.unique(slots, return_index=True)[1]
    own = digests[first].astype(DIGEST)
    field = DigestField(forms.label, forms.kind, digests=own, salt=salt, key=key, is_key=is_key)
    if not forms.is_category:
        return Column(field, np.where(forms.missing, np.nan, slots + 1 / 2))
    hidden = [text and RedactedLevel(text) for text in forms.field.level_texts]
    levels = tuple(hidden[code] for code in forms.values[first].tolist())
    return Column(replace(field, levels=levels), slots.astype(np.int32))


def forms_and_digests(column: Column) -> tuple[Column, np.ndarray]:
    """Return the format and the digest of each row of a column with a `DigestField` field."""
    field = column.field
    assert isinstance(field, DigestField)
    if column.is_category:
        forms = read_category(field.label, pd.Series(field.level_texts, dtype=object))
        return forms.take(column.values), field.digests[column.values]
    digests = field.digests[np.nan_to_num(column.values).astype(int)]
    return Column(Field(field.label, field.kind), 0 * column.values), digests * ~column.missing


def with_matched_digests(old: Column, new: Column) -> tuple[Column, Column]:
    """Return a baseline's column and the new rows', coded so that equal identifiers are equal.

    Where a new value has the digest of an old one, the real value takes the old one's position.
    """
    field = old.field
    if not isinstance(field, DigestField):
        return old, new
    slots, texts = _texts(new)
    if old.is_category and all(form[0] == "+" for form in filter(None, field.level_texts)):
        texts = _with_plus_signs(new, texts)
    digests = _digests(texts, field.salt)
    digests = _keyed_digests(digests, field.key) if field.key else digests
    known = pd.Index(field.digests).get_indexer(pd.Index(digests))
    if not old.is_category:
        real = np.arange(len(field.digests)) + 1 / 2
        is_known = known[slots] >= 0
        real[known[slots][is_known]] = new.values[is_known]
        values = np.where(old.missing, np.nan, real[np.nan_to_num(old.values).astype(int)])
        return replace(old, values=values), new
    positions = np.where(known < 0, len(field.levels) + np.cumsum(known < 0) - 1, known)
    levels = np.append(np.array(field.levels, dtype=object), np.full(np.sum(known < 0), None))
    levels[positions] = texts
    return old, Column(replace(field, levels=tuple(levels)), positions[slots].astype(np.int32))


def _with_plus_signs(new: Column, texts: list[str | None]) -> list[str | None]:
    """Give phone numbers back the plus sign that `read_csv` drops when it reads them as numbers."""
    levels = [new.field.levels[code] for code in np.unique(new.values).tolist()]
    pairs = zip(levels, texts, strict=True)
    return [text if isinstance(level, str) or not text else f"+{text}" for level, text in pairs]


def _texts(column: Column) -> tuple[np.ndarray, list[str | None]]:
    """Return each row's position among the distinct values, and those values as text."""
    distinct, slots = np.unique(column.values, return_inverse=True)
    if column.is_category:
        return slots, [column.field.level_texts[code] for code in distinct.tolist()]
    numbers = (column.field.offset + int(v) if v.is_integer() else v for v in distinct.tolist())
    return slots, [None if pd.isna(number) else str(number) for number in numbers]


def _digests(texts: Iterable[str | None], salt: bytes) -> np.ndarray:
    """Return the salted BLAKE2b digest of each text, and 0 for a missing one."""

    def digest(text: str | None) -> bytes:
        if text is None:
            return bytes(DIGEST.itemsize)
        data = text.encode(errors="surrogatepass")
        return hashlib.blake2b(data, digest_size=DIGEST.itemsize, salt=salt).digest()

    return np.frombuffer(b"".join(map(digest, texts)), DIGEST)


def _keyed_digests(digests: np.ndarray, key: Key) -> np.ndarray:
    """Return the HMAC of each digest, except that 0 still stands for a missing value."""
    keyed = (key.digest("code", own.to_bytes(DIGEST_BYTES, "little")) for own in digests.tolist())
    return np.frombuffer(b"".join(keyed), DIGEST) * (digests != 0)
