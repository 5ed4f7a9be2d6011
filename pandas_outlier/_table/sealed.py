"""Identifiers as a baseline keeps them: each one's form, and a digest that shows repeats."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pandas_outlier._table.column import Column
from pandas_outlier._table.field import Field

# In bytes. Among a million codes, two share a digest once in thirty million baselines.
DIGEST, SALT = np.dtype("<u8"), 16


@dataclass(frozen=True, eq=False, kw_only=True)
class Sealed(Field):
    """Each distinct code has a position. Text has its form as the level there, so levels repeat.

    A number is held as its position and a half, which no identifier is.
    """

    salt: bytes
    digests: np.ndarray  # By position. That of a gap is 0.
    is_key: bool  # Whether the codes were unique beyond chance, which their forms cannot show.


def form_of(text: str) -> str:
    """With 9 for each digit, A for each capital and a for any other letter: AA-999."""
    return "".join(map(_class_of, text))


def _class_of(sign: str) -> str:
    if sign.isalpha():
        return "A" if sign.isupper() else "a"
    return "9" if sign.isalnum() else sign


def sealed(column: Column, is_key: bool) -> Column:
    """The salt follows from all the codes, so the same history always gives the same file."""
    if isinstance(column.field, Sealed):
        return column
    slots, texts = _texts(column)
    everything = "\n".join(sorted(filter(None, texts)))
    salt = hashlib.blake2b(everything.encode(errors="surrogatepass"), digest_size=SALT).digest()
    forms = Column(Field(column.label, "number"), np.where(column.missing, np.nan, 0))
    # Numbers with more digits than a float holds are kept apart as text.
    if column.is_category or column.field.offset:
        shapes = pd.Index([text and form_of(text) for text in texts], dtype=object)
        forms = _categories(Field(column.label, "category"), shapes.to_numpy()[slots])
    return with_digests(forms, _digests(texts, salt)[slots], salt, is_key)


def with_digests(forms: Column, digests: np.ndarray, salt: bytes, is_key: bool) -> Column:
    """A sealed column, from each row's form and digest."""
    distinct, first, slots = np.unique(digests, return_index=True, return_inverse=True)
    field = Sealed(forms.label, forms.kind, salt=salt, digests=distinct, is_key=is_key)
    if not forms.is_category:
        return Column(field, np.where(forms.missing, np.nan, slots + 1 / 2))
    levels = tuple(forms.field.levels[code] for code in forms.values[first].tolist())
    return Column(replace(field, levels=levels), slots.astype(np.int32))


def forms_and_digests(column: Column) -> tuple[Column, np.ndarray]:
    """Of each row of a sealed column."""
    field = column.field
    assert isinstance(field, Sealed)
    plain = Field(field.label, field.kind)
    if column.is_category:
        forms = np.array(field.levels, dtype=object)[column.values]
        return _categories(plain, forms), field.digests[column.values]
    return Column(plain, 0 * column.values), field.digests[np.nan_to_num(column.values).astype(int)]


def opened(old: Column, new: Column) -> tuple[Column, Column]:
    """Both, so that a code that the new rows bring again is the same value in each."""
    field = old.field
    if not isinstance(field, Sealed):
        return old, new
    slots, texts = _texts(new)
    known = pd.Index(field.digests).get_indexer(pd.Index(_digests(texts, field.salt)))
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


def _texts(column: Column) -> tuple[np.ndarray, list[str | None]]:
    """Each row's position among the distinct codes, and those."""
    distinct, slots = np.unique(column.values, return_inverse=True)
    if column.is_category:
        return slots, [column.field.level_texts[code] for code in distinct.tolist()]
    offset = column.field.offset
    return slots, [_number_text(value, offset) for value in distinct.tolist()]


def _number_text(value: float, offset: int) -> str | None:
    if np.isnan(value):
        return None
    return str(offset + int(value) if value.is_integer() else value)


def _digests(texts: Iterable[str | None], salt: bytes) -> np.ndarray:
    def digest(text: str | None) -> bytes:
        if text is None:
            return bytes(DIGEST.itemsize)
        data = text.encode(errors="surrogatepass")
        return hashlib.blake2b(data, digest_size=DIGEST.itemsize, salt=salt).digest()

    return np.frombuffer(b"".join(map(digest, texts)), DIGEST)


def _categories(field: Field, texts: np.ndarray) -> Column:
    codes, distinct = pd.factorize(texts, use_na_sentinel=False)
    levels = tuple(level if isinstance(level, str) else None for level in distinct)
    return Column(replace(field, levels=levels), codes.astype(np.int32))
