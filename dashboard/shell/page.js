// What every page needs from the browser: a Back button that works, charts that ignore a double
// click, sidebar links that keep the run, and the actions that display.py can ask for.
//
// Streamlit drops a script that holds anything like an HTML tag, so use no less-than sign here.

// Streamlit may run this script again in the same window. The block keeps its functions private.
if (!window.l1lens) {
  // Streamlit adds a history entry for every write to the URL, and one click may cause several.
  // A step that Back should undo begins when a click or a key press sends a request. The first
  // write after that makes its entry, and later writes replace that entry. A press that sends no
  // request can land between two writes, and begins no step.
  const keepOneHistoryEntryPerStep = () => {
    let userHasActed = false;
    let stepNeedsEntry = false;
    for (const type of ["pointerdown", "keydown", "click", "input"]) {
      addEventListener(type, () => (userHasActed = true), { capture: true });
    }
    addEventListener("popstate", () => {
      userHasActed = false;
      stepNeedsEntry = false;
    });

    const originalSend = WebSocket.prototype.send;
    WebSocket.prototype.send = function (request) {
      if (userHasActed) stepNeedsEntry = true;
      userHasActed = false;
      originalSend.call(this, request);
    };

    const originalPushState = history.pushState;
    history.pushState = (...entry) => {
      if (stepNeedsEntry) originalPushState.apply(history, entry);
      else history.replaceState(...entry);
      stepNeedsEntry = false;
    };
  };

  // The first click of two has already chosen a mark, and may have moved the chart.
  const ignoreSecondClickOnChart = (event) => {
    const isRepeat = event.detail > 1;
    if (isRepeat && event.target.closest(".stVegaLiteChart")) event.stopPropagation();
  };

  // So that a page of the sidebar that is opened in a new tab shows the same run.
  const addRunToSidebarLink = (event) => {
    const link = event.target.closest('[data-testid="stSidebarNav"] a');
    const run = new URLSearchParams(location.search).get("run");
    if (link && run) link.search = new URLSearchParams({ run });
  };

  const saveFile = (name, type, base64) => {
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    const address = URL.createObjectURL(new Blob([bytes], { type }));
    const link = document.createElement("a");
    link.href = address;
    link.download = name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(address), 60_000);
  };

  // The delay lets the page finish drawing what comes after the place.
  const scrollToRevealedPlace = () => {
    setTimeout(() => {
      const place = document.getElementById("revealed");
      place?.scrollIntoView({ behavior: "smooth", block: "nearest" });
    }, 400);
  };

  keepOneHistoryEntryPerStep();
  addEventListener("click", ignoreSecondClickOnChart, { capture: true });
  addEventListener("dblclick", ignoreSecondClickOnChart, { capture: true });
  addEventListener("pointerdown", addRunToSidebarLink);

  const actions = { save: saveFile, reveal: scrollToRevealedPlace };
  const handledRequests = new Set();
  window.l1lens = {
    // Python asks for an action by a script that calls this. Such a script may be run again when
    // the page is redrawn, so each request has an id.
    once(id, action, ...values) {
      if (!handledRequests.has(id)) actions[action](...values);
      handledRequests.add(id);
    },
  };
}
