"""The command `l1lens ask`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nli_core.cli.output import say
from nli_core.cli.reporting import print_outcome
from nli_core.errors import L1LensError


def ask(
    run: Annotated[Path, Argument(metavar="RUN", help="The run whose essays to ask about.")],
    model: Annotated[str, Option(help="The model, as the server calls it.")],
    base_url: Annotated[
        str, Option(metavar="URL", help="An OpenAI-compatible server. The essays are sent to it.")
    ],
    name: Annotated[str, Option(help="What to call the model in the run.")],
    limit: Annotated[
        int | None, Option(min=1, help="Ask about only a sample of this many essays.")
    ] = None,
    keep_names: Annotated[
        bool, Option("--keep-names", help="Send the text as it is, with no names masked.")
    ] = False,
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="Your own prompt, with {essay} and {labels}.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE",
            help="Add this to each request, such as max_tokens=500. Repeatable.",
        ),
    ] = None,
    parallel: Annotated[int, Option(min=1, help="How many requests to send at once.")] = 4,
    corpus: Annotated[
        Path | None, Option(metavar="PATH", help="Where the essays are, if the run keeps no text.")
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace an imported model of that name, and ask anew.")
    ] = False,
) -> None:
    """Have a language model name each essay's L1. The API key is read from OPENAI_API_KEY."""
    from nli_core.importing import asking  # Here, so that `--help` need not load pandas.

    asked = asking.ask(
        run,
        model=model,
        base_url=base_url,
        name=name,
        prompt=None if prompt is None else _read_prompt(prompt),
        mask_names=not keep_names,
        limit=limit,
        settings=dict(map(_parse_setting, setting or [])),
        parallel=parallel,
        corpus=corpus,
        force=force,
        tell=say,
    )
    for message in asked.messages():
        say("Warning: ", message)
    print_outcome(asked.run)


def _read_prompt(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise L1LensError(f"--prompt {file} is not UTF-8 text. Save it as that.") from error


def _parse_setting(pair: str) -> tuple[str, Any]:
    key, equals, value = pair.partition("=")
    if not equals:
        raise L1LensError(f"--setting {pair} has no “=”. Write it as --setting temperature=0.7.")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value
