"""One session's upload and choices.

Streamlit forgets a widget as soon as it is not drawn. The values therefore live here, and widgets
only show them, so that nothing but the user ever changes one.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from dashboard import shell
from dashboard.shell.fields import FIELDS
from nli_core.corpus.formats.files import is_archive
from nli_core.errors import L1LensError
from nli_core.jobs import Job, Upload, free_run_name, save_uploads
from nli_core.system import paths

T = TypeVar("T")

FIELD_WIDTH = 160
WIDE_FIELD = 260
_NOT_DRAWN = object()
_OF_ONE_UPLOAD = ("run_name", "name", "force", "several", "group_by")


class Choices(dict[str, Any]):
    """What the user has set, by the name of its option, and the fields that set it."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._versions: Counter[str] = Counter()

    def ask(self, widget: Callable[..., T], option: str, default: T, **extra: Any) -> T:
        """Draw `widget` for an option. Until the user sets it, it follows `default`."""
        value: T = self.get(option, default)
        self._draw(widget, option, value, lambda shown: shown, **extra)
        return value

    def pick(
        self, option: str, values: Mapping[str, Any], default: Any = None, **extra: Any
    ) -> Any:
        """A list of `values` by name. A choice that is no longer among them stays in view."""
        value = self.get(option, default)
        if value is not None and value not in values.values():
            values = {**values, f"{value} (not found)": value}
        shown = next((name for name, one in values.items() if one == value), next(iter(values)))
        extra.setdefault("width", FIELD_WIDTH)
        self._draw(
            st.selectbox, option, shown, lambda n: values.get(n, n), options=list(values), **extra
        )
        return value

    def tick(self, option: str, on: Any, off: Any, **extra: Any) -> None:
        """A box that gives an option one of two values."""
        self._draw(st.checkbox, option, self.get(option) == on, lambda t: on if t else off, **extra)

    def member(self, option: str, name: str, chosen: list[str], label: str) -> None:
        """A box that says whether `name` is in an option's list, which is now `chosen`."""

        def toggled(ticked: bool) -> list[str]:
            others = [one for one in self.get(option, chosen) if one != name]
            return [*others, name] if ticked else others

        self._draw(st.checkbox, option, name in chosen, toggled, label=label, key=f"has-{name}")

    def _draw(
        self,
        widget: Callable[..., Any],
        option: str,
        shown: Any,
        meaning: Callable[[Any], Any],
        **extra: Any,
    ) -> None:
        """Draw a widget that shows `shown`. `meaning` turns its value into the option's."""
        name = f"{self._prefix}-{extra.pop('key', option)}"
        key = f"{name}-{self._versions[name]}"
        if shell.widget_value(key, _NOT_DRAWN) != shown:
            # A value that we set gets a new widget. While a job's card redraws itself, the browser
            # keeps sending the old widget's value, which would pass for the user's choice.
            self._versions[name] += 1
            key = f"{name}-{self._versions[name]}"
            shell.set_widget(key, shown)
        widget(
            extra.pop("label", None) or FIELDS[option],
            key=key,
            on_change=lambda: self.update({option: meaning(shell.widget_value(key))}),
            **extra,
        )


@dataclass
class Form:
    """The files of one kind of upload, how they are read, and what is to be made of them."""

    kind: str
    reading: Choices
    settings: Choices
    files: dict[str, bytes] = field(default_factory=dict)
    join: Upload | None = None
    """A table of metadata that was uploaded on its own."""
    changes: int = 0
    """Goes up whenever the files do, which empties the uploaders and outdates what was read."""
    started: Path | None = None
    """The folder of the last job that this session started."""
    _results: dict[str, tuple[object, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, kind: str) -> "Form":
        """This session's form for a corpus or for predictions."""
        return shell.private(
            f"{kind}-form",
            lambda: cls(kind, Choices(f"{kind}-reading"), Choices(f"{kind}-setting")),
        )

    @property
    def has_archive(self) -> bool:
        """Whether one of the files is an archive, which is never stacked with the others."""
        return any(map(is_archive, self.files))

    @property
    def several(self) -> bool:
        """Whether each file is a corpus of its own."""
        return len(self.files) > 1 and (self.has_archive or self.settings.get("several", False))

    def uploader(self, label: str, take: Callable[[list[Upload]], None], **extra: Any) -> None:
        """An uploader that hands its files to `take`, and is then empty again."""
        key = f"{self.kind}-{take.__name__}-{self.changes}"

        def arrive() -> None:
            given = shell.widget_value(key)
            if given:
                files = given if isinstance(given, list) else [given]
                take([(file.name, file.getvalue()) for file in files])

        st.file_uploader(label, key=key, on_change=arrive, **extra)

    def add(self, uploads: list[Upload]) -> None:
        """Add files. Another file of a name that is in use gets a number."""
        for name, data in uploads:
            stem, dot, suffixes = name.partition(".")
            names = chain([name], (f"{stem} ({n}){dot}{suffixes}" for n in count(2)))
            free_name = next(one for one in names if self.files.get(one, data) == data)
            self.files[free_name] = data
        self.changes += 1

    def set_join(self, uploads: list[Upload]) -> None:
        """Take a table of metadata, or none."""
        self.join = next(iter(uploads), None)
        self.reading.pop("join", None)
        self.reading.pop("join_on", None)
        self.changes += 1

    def remove(self, name: str) -> None:
        """Take one file out. After the last, the form starts afresh."""
        self.files.pop(name, None)
        self.changes += 1
        if not self.files:
            self.clear()

    def clear(self) -> None:
        """Forget the upload and what was said of it. Choices such as “Keep essays” stay."""
        self.files, self._results = {}, {}
        self.set_join([])
        self.reading.clear()
        for option in _OF_ONE_UPLOAD:
            self.settings.pop(option, None)

    def take_back(self, job: Job) -> None:
        """Hold a job's upload and choices again, as they were when it started."""
        self.clear()
        self.add(job.uploads())
        self.set_join(job.joined())
        self.reading.update(job.request["read_options"])
        several = isinstance(job.request["corpus"], list)
        self.settings.update(
            job.request["settings"], run_name=job.out.name, task=job.task, several=several
        )

    def on_disk(self, work: Callable[[Any, dict[str, Any]], T]) -> T:
        """Call `work` with a copy of the upload, deleted afterwards, and how to read it."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            options = self.options()
            if self.join:
                options["join"] = save_uploads(Path(scratch, "join"), [self.join])
            return work(
                save_uploads(Path(scratch), list(self.files.items()), self.several), options
            )

    def options(self) -> dict[str, Any]:
        """The reading options that are set."""
        return {name: value for name, value in self.reading.items() if value or value == 0}

    def kept(self, name: str, work: Callable[[], T], *inputs: object) -> T | L1LensError:
        """What `work` gives or raises. It is called anew when the reading or `inputs` change."""
        version = deepcopy((self.changes, self.several, self.options(), inputs))
        if name not in self._results or self._results[name][0] != version:
            try:
                with st.spinner("Checking the upload"):
                    self._results[name] = version, work()
            except L1LensError as error:
                error.__cause__ = error.__context__ = None  # Their frames hold the whole table.
                self._results[name] = version, error.with_traceback(None)
        result: T | L1LensError = self._results[name][1]
        return result

    def run_name(self, wish: str) -> str:
        """Ask what to call the new run."""
        name = free_run_name(paths.runs_dir(), wish, shell.listed_runs())
        return self.settings.ask(st.text_input, "run_name", name, width=WIDE_FIELD)
