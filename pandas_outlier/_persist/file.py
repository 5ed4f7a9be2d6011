"""Write and open the file around a model, with its version, checksum and check of the secret."""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pandas_outlier._common import limits
from pandas_outlier._common.files import FilePath, replace_file
from pandas_outlier._persist.node import Damaged, Node
from pandas_outlier._persist.redaction import Redactor
from pandas_outlier._table.redacted import DIGEST_BYTES, SALT_BYTES, Key, Secret

T = TypeVar("T")

Json = dict[str, Any]

FORMAT = "pandas_outlier"
# Raise it with any change that an older reader would misread, and keep reading the older versions.
VERSION = 4


def write_file(path: FilePath, kind: str, body: Json, redactor: Redactor) -> None:
    """Write a model that `redactor` has cleared of identifiers, and warn of what it left out."""
    document = {"format": FORMAT, "version": VERSION, "kind": kind, **body}
    if key := redactor.key:
        document["secret"] = {"salt": key.salt.hex(), "check": key.digest("check", b"").hex()}
    document["checksum"] = checksum(document)
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    data = text.encode(errors="backslashreplace")  # Half a surrogate pair becomes its JSON escape.
    fix = "Fit the model on fewer rows or columns."
    limits.refuse_above(limits.SAVED_BYTES, len(data), "bytes to save", fix)
    replace_file(path, data)
    redactor.notices.emit()


def read_file(path: FilePath, secret: Secret, readers: Mapping[str, Callable[[Node], T]]) -> T:
    """Return the model in a file, as built by the one of `readers` that is for its kind.

    The checksum is compared last, so that the error for a damaged file can name the place.
    """
    file = Path(path).expanduser()
    name, fix = repr(str(file)), "`save` writes no file that large, so check the path."
    limits.refuse_above(limits.SAVED_BYTES, file.stat().st_size, f"bytes in {name}", fix)
    try:
        document = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{name} is not whole, valid JSON ({error}). It was cut short or damaged, or `save` "
            "did not write it."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(
            f'{name} is JSON, but `save` did not write it: it lacks "format": "{FORMAT}".'
        )
    root = Node(document)
    try:
        if (version := root.get("version").whole(1)) > VERSION:
            raise ValueError(
                f"{name} is in version {version} of the format, and this release reads up to "
                f"{VERSION}. Please upgrade pandas_outlier."
            )
        key = _read_key(root, secret, name)
        model = readers[root.get("kind").choice(readers)](Node(document, key=key))
        _require_checksum(root)
    except (Damaged, RecursionError) as error:
        raise ValueError(f"{name} is damaged: {error}. Restore it, or save it again.") from None
    return model


def _read_key(root: Node, secret: Secret, name: str) -> Key | None:
    """Return the key of the file's digests, or None if it was saved without a secret."""
    if "secret" not in root:
        return None
    _require_checksum(root)  # Damage must not be mistaken for a wrong secret.
    if secret is None:
        raise ValueError(f"{name} was saved with a secret. Pass the same one: load(path, secret=).")
    key = Key.derive(secret, root.get("secret").get("salt").hexadecimal(SALT_BYTES))
    if key.digest("check", b"") != root.get("secret").get("check").hexadecimal(DIGEST_BYTES):
        raise ValueError(f"The secret is not the one that {name} was saved with.")
    return key


def _require_checksum(root: Node) -> None:
    if root.get("checksum").text() != checksum(root.value):
        raise Damaged("its checksum does not match, so it was changed after it was saved")


def checksum(document: Json) -> str:
    """Return the SHA-256 of the values. Line ends, indents and the order of keys do not count."""
    values = {key: value for key, value in document.items() if key != "checksum"}
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
