"""Reading the browser-side components under AppTest, and runs that lack something."""

import json
import shutil

from nli_core.run import load_run

HOSTILE = (
    "😀👩‍👩‍👧 We paid $x$ and $5, then <script>window.ran = 1</script> came.  Two spaces.\n\n"
    "# Heading\n**bold** _it_ `code` [link](other) :smile: &amp; <b>tags</b> <img src=x> too.\n"
    "\tשלום עולם, זה משפט. مرحبا بالعالم.\n"
    "The 𝒜 last sentence ends here."
)


def drawn(app, name):
    """The data of the table or text that a screen reader would call `name`, or None."""
    found = (json.loads(element.proto.json) for element in app.get("bidi_component"))
    return next((data for data in found if data["name"].startswith(name)), None)


def column(table, title):
    place = [own["title"] for own in table["columns"]].index(title)
    return [row[place]["text"] for row in table["rows"]]


def words(app):
    """All the prose on a page."""
    kinds = (app.markdown, app.caption, app.info, app.warning, app.error, app.subheader)
    return "\n".join(element.value for kind in kinds for element in kind)


def said(app):
    elements = [*app.markdown, *app.info, *app.caption, *app.error]
    return "\n".join(element.value for element in elements)


def without(run, folder, *tables, **info):
    """A copy of a run in `folder` that lacks some tables, with `info` changed in its run.json."""
    copy = shutil.copytree(run.path, folder / "partial")
    files = dict(run.info["files"])
    for table in tables:
        (copy / f"{table}.parquet").unlink()
        del files[f"{table}.parquet"]
    (copy / "run.json").write_text(json.dumps(run.info | info | {"files": files}), "utf-8")
    return load_run(copy)
