"""The file that a sweep streams to, one line a game, and from which it resumes."""

import os
import shutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from certeq.api.sweeping.lines import Line, no_answer
from certeq.api.sweeping.records import format_of, key_of
from certeq.api.sweeping.tasks import is_of_this_software
from certeq.files.output import replacement
from certeq.model.errors import CerteqWarning, InputError


class Journal:
    """A sweep's output, locked while it is open.

    Lines go straight to the file while it is new, or is the start of this same sweep. Any other file stays whole
    until the end: new lines gather in a draft beside it, and `finish` puts the two together.

    missing: the positions of the games that neither has a line for.
    within_max_loss: how many lines so far, kept or new, are proven within the limit on the loss.
    """

    def __init__(self, path: Path, symbols: Sequence[str], keys: Sequence[str]) -> None:
        self._path = path
        self._draft = path.with_name(path.name + ".partial")
        self._format = format_of(path, symbols)
        self._keys = keys
        self._files = ExitStack()
        self._output: BinaryIO | None = None
        self.missing: list[int] = []
        self.within_max_loss = 0

    def __enter__(self) -> "Journal":
        with self._errors(), ExitStack() as files:
            files.enter_context(_locked(self._path))
            self._old = _records(self._path)
            self._drafted = _records(self._draft)
            if _is_of_other_software(self._drafted):
                _back_up(self._draft)
                self._draft.unlink()
                self._drafted = []
            self._files = files.pop_all()
        kept = {key_of(record): record for record in (*self._drafted, *self._old)}
        self._records = [kept.get(key) for key in self._keys]
        self.missing = [position for position, record in enumerate(self._records) if record is None]
        self.within_max_loss = sum(map(self._format.is_within_max_loss, filter(None, self._records)))
        self._in_place = self._continues_the_file()
        return self

    def __exit__(self, *_ending: object) -> None:
        with self._errors():
            self._files.close()

    def _continues_the_file(self) -> bool:
        """Whether the file holds just the first lines of this sweep, and the draft none of the others."""
        known = len(self._keys) - len(self.missing)
        if not known:
            return not self._path.is_file() or not self._path.stat().st_size
        header = [self._format.header] if self._format.header else []
        return self._old == [*header, *self._records[:known]]

    def add(self, position: int, line: Line) -> None:
        """Store the line of the next missing game."""
        record = self._format.record(line)
        self.within_max_loss += bool(line.within_max_loss)
        if not self._in_place:
            self._records[position] = record
        if self._in_place or not line.error:
            with self._errors():
                output = self._output or self._open_output()
                output.write(record)
                output.flush()

    def _open_output(self) -> BinaryIO:
        path = self._path if self._in_place else self._draft
        records = self._old if self._in_place else self._drafted
        if path.is_file():
            # What follows the last whole line is a line that was cut off.
            os.truncate(path, sum(map(len, records)))
        self._output = self._files.enter_context(path.open("ab"))
        if not records:
            self._output.write(self._format.header)
        return self._output

    def finish(self, failures: Sequence[Line]) -> None:
        """Complete the file, unless errors would take the place of its answers."""
        if len(failures) == len(self._keys):
            raise no_answer(failures[0], f"{self._path} is kept as it was. " * (not self._in_place))
        if self._in_place:
            return
        self._refuse_to_lose_answers(failures)
        with self._errors():
            if self._output:
                self._output.close()
            if _is_of_other_software(self._old):
                _back_up(self._path)
            with replacement(self._path) as whole, whole.open("wb") as file:
                file.write(self._format.header)
                file.writelines(filter(None, self._records))
            self._draft.unlink(missing_ok=True)

    def _refuse_to_lose_answers(self, failures: Sequence[Line]) -> None:
        answered = self._format.points(self._old, answered=True) if failures else set()
        for line in failures:
            failed = self._format.points([self._format.header, self._format.record(line)], answered=False)
            if failed & answered:
                raise InputError(
                    f"{self._path} is kept as it was, since it answers a game that now fails. Mend the game, or "
                    f"remove that file, and run again. The error: {line.error}"
                )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self._path}: cannot use this file ({error.strerror}). Choose another path.") from None


def _is_of_other_software(records: Sequence[bytes]) -> bool:
    keys = filter(None, map(key_of, records))
    return not all(map(is_of_this_software, keys))


def _back_up(path: Path) -> None:
    """Copy a file of lines that this software can neither reuse nor make again."""
    names = (path.with_name(f"{path.name}.old{number}") for number in count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    shutil.copy2(path, backup)
    message = f"{path} is from another version of certeq or its libraries, so no line of it is reused."
    warnings.warn(f"{message} It is kept as {backup}.", CerteqWarning, stacklevel=1)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock that the system frees however the process ends. A link to the file shares it."""
    from filelock import FileLock, Timeout

    if path.exists() and not path.is_file():
        yield
        return
    target = Path(os.path.realpath(path))
    lock_path = target.with_name(f".{target.name}.lock")
    try:
        lock = FileLock(lock_path).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another sweep is writing {path}. Wait for it, or choose another path.") from None
    with lock:
        try:
            yield
        finally:
            # Removed while it is held, so that no other sweep has it. Windows does not allow that.
            with suppress(OSError):
                lock_path.unlink()


def _records(path: Path) -> list[bytes]:
    """The whole lines of a file, if there is one."""
    if not path.is_file():
        return []
    with path.open("rb") as file:
        return [line for line in file if line.endswith(b"\n")]
