"""Reading and clicking under AppTest what a browser draws, and runs that lack something."""

import base64
import json
import re
import shutil

from streamlit.components.v2.bidi_component.main import _make_trigger_id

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


def pick(app, name, value):
    """Choose the row or the sentence with that value in what `drawn` finds."""
    found = (element.proto for element in app.get("bidi_component"))
    proto = next(one for one in found if json.loads(one.json)["name"].startswith(name))
    event = json.dumps([{"event": "picked", "value": value}])
    return _send(app, id=_make_trigger_id(proto.id, "events"), json_trigger_value=event)


def click(app, chart, **fields):
    """Click the mark that has these fields, in the clickable chart of that name."""
    found = (element.proto for element in app.get("vega_lite_chart"))
    proto = next(one for one in found if re.search(rf"chart-{chart}-\d$", one.id))
    (selection,) = json.loads(proto.spec)["params"]
    assert set(selection["select"]["fields"]) == set(fields)
    chosen = json.dumps({"selection": {selection["name"]: [fields]}})
    return _send(app, id=proto.id, string_value=chosen)


def saved(app, file):
    """The name and the bytes of a download, such as `selection.csv`."""
    app.button(f"download-{file}").click().run()
    assert not app.exception, app.exception[0].stack_trace
    (call,) = [one.proto.body for one in app.get("html") if '"save"' in one.proto.body]
    _, _, name, _, data = json.loads(call[call.index("[") : call.rindex("]") + 1])
    return name, base64.b64decode(data)


def _send(app, **widget):
    states = app._tree.get_widget_states()
    states.widgets.add(**widget)
    assert not app._run(states).exception, app.exception[0].stack_trace
    return app


def column(table, title):
    place = [own["title"] for own in table["columns"]].index(title)
    return [row[place]["text"] for row in table["rows"]]


def words(app):
    """All the prose on a page."""
    kinds = (app.markdown, app.caption, app.info, app.warning, app.error, app.header)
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
