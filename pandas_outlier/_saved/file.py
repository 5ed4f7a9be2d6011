"""The file around a saved model: its name and version, its checksum, and a write that is whole."""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pandas_outlier import _limits
from pandas_outlier._files import FilePath, replace_file
from pandas_outlier._saved.node import Damaged, Node

T = TypeVar("T")

Json = dict[str, Any]

FORMAT = "pandas_outlier"
# Raise it with any change that an older reader would misread, and keep reading the older versions.
VERSION = 3


def write_file(path: FilePath, kind: str, body: Json) -> None:
    document = {"format": FORMAT, "version": _version(body), "kind": kind, **body}
    document["checksum"] = checksum(document)
    text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    data = text.encode(errors="backslashreplace")  # Half a surrogate pair becomes its JSON escape.
    fix = "Fit it on fewer rows or columns."
    _limits.refuse_above(_limits.SAVED_BYTES, len(data), "bytes to save", fix)
    replace_file(path, data)


def _version(body: Json) -> int:
    """The oldest that has all the keys in use, so that older releases open what they can."""
    columns = [*body["columns"], *body.get("context", []), *body.get("codes", []), body.get("time")]
    if "stretches" in body or any("text_format" in column for column in columns if column):
        return VERSION
    return 2 if "codes" in body else 1


def read_file(path: FilePath, readers: Mapping[str, Callable[[Node], T]]) -> T:
    """`readers` has one for each kind of file."""
    file = Path(path).expanduser()
    name, fix = repr(str(file)), "No saved file is so large."
    _limits.refuse_above(_limits.SAVED_BYTES, file.stat().st_size, f"bytes in {name}", fix)
    try:
        document = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{name} is not whole, valid JSON ({error}). It was cut short or damaged, or `save` "
            "did not write it."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{name} is JSON, but `save` did not write it: no "format": "{FORMAT}".')
    root = Node(document)
    try:
        if (version := root.get("version").whole(1)) > VERSION:
            raise ValueError(
                f"{name} is in version {version} of the format, and this release reads up to "
                f"{VERSION}. Please upgrade pandas_outlier."
            )
        model = readers[root.get("kind").choice(readers)](root)
        if root.get("checksum").text() != checksum(document):
            raise Damaged("its checksum does not match, so it was changed after it was saved")
    except (Damaged, RecursionError) as error:
        raise ValueError(f"{name} is damaged: {error}. Restore it, or save it again.") from None
    return model


def checksum(document: Json) -> str:
    """Of the values, so that line ends, indents and the order of keys may change."""
    values = {key: value for key, value in document.items() if key != "checksum"}
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
