"""A user's file as bytes or as text, within the limit on size."""

import json
from pathlib import Path

from certeq.model.errors import InputError

MAX_BYTES = 256 * 2**20
MAX_VALUES = 20_000_000
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            check_bytes(path.stat().st_size)
            # A pipe has no size, so the read is limited too.
            data = file.read(path.stat().st_size or MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror}). Check the path.") from None
    check_bytes(len(data))
    return data


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of a file in this encoding, or else in UTF-8, UTF-16 or Windows-1252."""
    data = read_bytes(path)
    return _decoded(data, encoding or _encoding(data), "Save it as UTF-8, or give --encoding.")


def read_unicode(path: Path) -> str:
    """The text of a file that certeq wrote, in any encoding that JSON allows. That is far quicker to tell."""
    data = read_bytes(path)
    return _decoded(data, json.detect_encoding(data), "Save it as UTF-8.")


def _decoded(data: bytes, encoding: str, advice: str) -> str:
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"it is not a text file that certeq can decode. {advice}") from None
    if not text.strip():
        raise InputError("the file is empty. `certeq examples inspection` prints a game to start from.")
    return text


def _encoding(data: bytes) -> str:
    import chardet

    # Without a line end, a last letter in Windows-1252 would pass for UTF-8 that was cut short.
    return chardet.detect(data + b"\n\n", max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def past_limit(limit: str) -> InputError:
    return InputError(f"the file is past the limit of {limit}. Use a smaller or simpler one.")


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise past_limit(f"{MAX_BYTES // 2**20} MB")


def check_values(count: int) -> None:
    """Refuse a file before its values are built, as each takes far more room in memory than in the file."""
    if count > MAX_VALUES:
        raise past_limit(f"{MAX_VALUES:,} values")
