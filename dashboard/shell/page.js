// What every page needs of the browser. Streamlit drops a script that holds anything like a tag.

if (!window.l1lens) {
  // Streamlit adds a history entry for every write to the URL. A step that Back should undo begins
  // when a click or a key press sends a request: the first write after that is its entry, and the
  // others complete it. A press that asks for nothing can land between them, and begins no step.
  let acted = false;
  let fresh = false;
  for (const type of ["pointerdown", "keydown", "click", "input"])
    addEventListener(type, () => (acted = true), true);
  addEventListener("popstate", () => (acted = fresh = false));
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (request) {
    fresh ||= acted;
    acted = false;
    send.call(this, request);
  };
  const push = history.pushState;
  history.pushState = (...entry) => {
    (fresh ? push : history.replaceState).apply(history, entry);
    fresh = false;
  };

  // The first click of two has already chosen a mark, and may have moved the chart.
  for (const type of ["click", "dblclick"])
    addEventListener(type, (event) => {
      if (event.detail > 1 && event.target.closest(".stVegaLiteChart")) event.stopPropagation();
    }, true);

  // A page of the sidebar that is opened in a new tab keeps the run.
  addEventListener("pointerdown", ({ target }) => {
    const link = target.closest('[data-testid="stSidebarNav"] a');
    const run = new URLSearchParams(location.search).get("run");
    if (link && run) link.search = new URLSearchParams({ run });
  });

  const done = new Set();
  const actions = {
    save(name, type, base64) {
      const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
      const href = URL.createObjectURL(new Blob([bytes], { type }));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    },
    reveal() {
      const mark = () => document.getElementById("revealed");
      setTimeout(() => mark()?.scrollIntoView({ behavior: "smooth", block: "nearest" }), 400);
    },
  };
  window.l1lens = {
    once(id, action, ...given) {
      if (!done.has(id)) actions[action](...given);
      done.add(id);
    },
  };
}
