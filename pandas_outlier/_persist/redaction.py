"""Take personal identifiers out of a model before it is saved, and say what that costs."""

import copy
import os
from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from pandas_outlier._common.warnings import Notices
from pandas_outlier._table.column import Column
from pandas_outlier._table.digests import form_of
from pandas_outlier._table.field import Field, level_text
from pandas_outlier._table.personal import (
    holds_identifiers,
    is_contact,
    looks_personal,
    personal_levels,
    scattered_long_numbers,
)
from pandas_outlier._table.redacted import SALT_BYTES, Key, RedactedLevel, Secret, key_of

_WITH_A_SECRET = "Pass secret= to save and load to keep the identifiers as keyed hashes"
LEFT_OUT = (
    "The saved file holds no identifiers, so the loaded model will do without {}. "
    f"{_WITH_A_SECRET}, or list the columns in ignore= to avoid this warning."
)
FORMAT_ONLY = (
    "The saved file holds only the format of the identifiers in {}, so the loaded model will do "
    f"without their values, and cannot tell when a new row repeats one. {_WITH_A_SECRET}."
)
_AS_NUMBERS = (
    "The loaded model will do without {}: these identifiers were fitted as numbers, and only "
    'categories can be saved as keyed hashes. To use them, convert them with .astype("category") '
    "and fit again."
)
_IN_SOME_CELLS = (
    "Some cells of {} hold an e-mail address or a phone, card or account number. The saved file "
    "holds only their format, so the loaded model will do without those values."
)


class Redactor:
    """Hide the identifiers of one model, and gather the warnings for its `save`.

    With a secret, each identifier becomes its format and a keyed digest. Without one, only the
    format may be kept.
    """

    def __init__(self, secret: Secret, loaded_with: Key | None = None) -> None:
        """Derive the key from the secret, if there is one.

        `loaded_with` is the key of the digests that the model already holds, if any. They cannot be
        converted, so the secret must then be the same.
        """
        self.notices, self.key = Notices(), None
        if secret is not None:
            self.key = Key.derive(
                secret, loaded_with.salt if loaded_with else os.urandom(SALT_BYTES)
            )
            if loaded_with and self.key != loaded_with:
                raise ValueError(
                    "This model holds keyed hashes made with another secret, and they cannot be "
                    "converted. Save it with the secret that opened it, or fit it again."
                )

    @classmethod
    def of_fields(cls, secret: Secret, fields: Iterable[Field]) -> "Redactor":
        return cls(secret, key_of(level for field in fields for level in field.levels))

    def column(self, column: Column, role: str | None = None) -> Column | None:
        """Return the column as a file may hold it, or None if the file must leave it out.

        `role`, such as "the context", says why the model cannot work without the column. Leaving
        it out is then a ValueError.
        """
        refuse_personal_label(column.label)
        if not holds_identifiers(column):
            return self._without_scattered_identifiers(column)
        if self.key and column.is_category:
            return column.with_field(levels=tuple(map(self.hide, column.field.levels)))
        if role:
            raise needs_identifiers(column.label, role, column.is_category)
        self.leave_out(column.label, column.is_category)
        return None

    def required(self, column: Column, role: str) -> Column:
        """Return a column that the model cannot work without, or raise ValueError."""
        redacted = self.column(column, role)
        assert redacted is not None
        return redacted

    def context(self, column: Column) -> Column:
        """Return a context column. Its values are only compared, so numbers can have digests."""
        if not column.is_category and holds_identifiers(column):
            values, codes = np.unique(column.values, return_inverse=True)
            levels = (None if np.isnan(v) else column.field.offset + int(v) for v in values)
            column = Column(Field(column.label, "category", tuple(levels)), codes.astype(np.int32))
        return self.required(column, "the context")

    def leave_out(self, label: Hashable, is_category: bool) -> None:
        self.notices.add(LEFT_OUT if is_category or not self.key else _AS_NUMBERS, label)

    def hide(self, level: Hashable) -> RedactedLevel | None:
        """Return a level's format, with its digest if there is a key. A missing level stays so."""
        if (text := level_text(level)) is None:
            return None
        if self.key is None:
            return RedactedLevel(form_of(text))
        if isinstance(level, RedactedLevel):
            return level
        return RedactedLevel.of(form_of(text), self.key, self.key.level_digest(text))

    def _without_scattered_identifiers(self, column: Column) -> Column:
        """Return the column with the few identifiers hidden that were typed among its values.

        Text is replaced by its format. A long number is rounded to one significant digit.
        """
        if column.is_category:
            pairs = list(zip(column.field.levels, personal_levels(column.field), strict=True))
            if not self.key and any(is_personal for _, is_personal in pairs):
                self.notices.add(_IN_SOME_CELLS, column.label)
            levels = (self.hide(level) if is_personal else level for level, is_personal in pairs)
            return column.with_field(levels=tuple(levels))
        values, long = column.values.copy(), scattered_long_numbers(column)
        values[long] = [float(f"{value:.0e}") for value in values[long]]  # Only the size stays.
        unparsed, texts = copy.copy(column.unparsed), []
        if unparsed is not None:
            texts = [row for row in np.flatnonzero(unparsed) if looks_personal(unparsed[row])]
            unparsed[texts] = [form_of(text) for text in unparsed[texts]]
        if long or texts:
            self.notices.add(_IN_SOME_CELLS, column.label)
        return replace(column, values=values, unparsed=unparsed)


def needs_identifiers(label: Hashable, role: str, can_have_digests: bool) -> ValueError:
    """Return the error for identifiers that the loaded model could not work without."""
    fix = _WITH_A_SECRET
    if not can_have_digests:
        fix = (
            "They were fitted as numbers, and only categories can be saved as keyed hashes. If "
            "only a few cells are identifiers, make those missing. If all are, convert them with "
            '.astype("category"), fit again and pass secret=. If they are really measurements, '
            "express them in a larger unit"
        )
    subject = "The array of labels" if label is None else f"Column {label!r}"
    return ValueError(
        f"{subject} holds identifiers, which a saved file must not reveal, and the model cannot "
        f"work without it: it is {role}. {fix}."
    )


def refuse_personal_label(label: Hashable) -> None:
    """Raise ValueError if a column is named after a person, as a pivot table's may be."""
    if is_contact(str(label)):
        raise ValueError(
            f"The column label {label!r} is a personal identifier, which a saved file must not "
            "reveal. Rename the column, and fit again."
        )
