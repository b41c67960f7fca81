"""Writing a file so that it is either whole or untouched."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from certeq.model.errors import InputError


def check_output(path: Path, inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is one of the inputs."""
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if not os.path.isdir(path.parent):
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it, or choose another path.")
    if os.path.exists(path) and any(os.path.exists(source) and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input of this command. Write to another file.")
    # A rename would replace even a file that its owner has made read-only.
    if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
        raise InputError(f"{path}: there is no permission to write it. Choose another path.")


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file, text as UTF-8, so that a failure leaves any older file as it was."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            # Renaming would replace a device or a pipe, such as /dev/stdout.
            path.write_bytes(data)
            return
        with replacement(path) as draft:
            draft.write_bytes(data)
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror}). Choose another path.") from None


@contextmanager
def replacement(path: Path) -> Iterator[Path]:
    """An empty file, which takes the place of `path` if the block ends without an error."""
    target = Path(os.path.realpath(path))
    # Made in the target's own folder, it gets that folder's usual permissions. Those of `tempfile` are private.
    draft = target.with_name(f".certeq-{secrets.token_hex(8)}")
    draft.touch(exist_ok=False)
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
