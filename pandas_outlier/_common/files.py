"""Write a file whole or not at all."""

import os
import shutil
import uuid
from pathlib import Path

FilePath = str | os.PathLike[str]


def replace_file(path: FilePath, data: bytes) -> None:
    """Write the data to a draft beside the file, and rename the draft once it is on the disk.

    A write that fails therefore leaves the old file whole. An existing file keeps its permissions,
    and raises PermissionError if it is read-only.
    """
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {str(target.parent)!r} to save in.")
    if target.is_file():
        # A rename needs only the folder's permission, so ask for the file's by opening it.
        os.close(os.open(target, os.O_WRONLY))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
