// Draws a text from runs that Python has already cut, so no offset is interpreted here.
// The text only ever enters the page through text nodes.

const tint = (colour, strength) =>
  `color-mix(in srgb, ${colour} ${Math.round(55 * strength)}%, transparent)`;

function drawRun(run) {
  if (!run.kind) return document.createTextNode(run.text);
  const node = element("span", `${run.kind ?? ""} ${run.side ?? ""}`, run.text);
  if (run.parts) node.replaceChildren(...run.parts.map(drawRun));
  if (run.focus) node.classList.add("focus");
  if (run.pick) node.dataset.pick = run.pick;
  if (run.correction) node.dataset.correction = run.correction;
  if (run.title) node.title = run.title;
  if (run.colour) {
    node.style.setProperty("--tint", tint(run.colour, run.strength));
    node.style.setProperty("--line", run.colour);
  }
  if (run.kind === "sentence") {
    node.dataset.index = run.index;
    node.dataset.tag = run.index + 1;
    node.setAttribute("role", "button");
  }
  return node;
}

function drawKey(entry) {
  const node = element("span", "entry");
  if (entry.sample) return element("span", entry.sample, entry.text);
  for (const strength of entry.strengths) {
    const swatch = element("span", `swatch ${entry.kind ?? ""}`);
    swatch.style.setProperty("--tint", tint(entry.colour, strength));
    swatch.style.setProperty("--line", entry.colour);
    node.append(swatch);
  }
  node.append(element("bdi", "", entry.text));
  return node;
}

function scrollWithin(box, node) {
  if (!node) return;
  const top = node.offsetTop - box.scrollTop;
  if (top < 0 || top > box.clientHeight - 40) box.scrollTop = node.offsetTop - 40;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const box = parentElement.querySelector(".text");
  box.setAttribute("aria-label", data.name);
  parentElement.querySelector(".key").replaceChildren(...data.key.map(drawKey));

  // Redrawing an unchanged text would drop the keyboard focus.
  const content = JSON.stringify(data.runs);
  if (box.content !== content) {
    box.content = content;
    const fragment = document.createDocumentFragment();
    for (const run of data.runs) fragment.append(drawRun(run));
    box.replaceChildren(fragment);
  }

  const sentences = [...box.querySelectorAll(".sentence")];
  const mark = (chosen) => {
    for (const node of sentences) {
      node.setAttribute("aria-pressed", node === chosen);
      node.tabIndex = node === (chosen ?? sentences[0]) ? 0 : -1;
    }
  };
  const choose = (node) => {
    mark(node);
    setTriggerValue("picked", Number(node.dataset.index));
  };
  const selected = sentences.find((node) => Number(node.dataset.index) === data.selected);
  mark(selected);
  // Whichever changed last is brought into view: the marks, or the selected sentence.
  const focus = box.querySelector(".focus");
  const first = focus ?? box.querySelector(".ring");
  const marked = first && `${first.offsetTop} ${first.offsetLeft} ${box.textContent.length}`;
  scrollWithin(box, first && box.marked !== marked ? first : selected);
  // The page follows too, once whatever is above the text has taken its place.
  if (focus && box.marked !== marked) {
    setTimeout(() => focus.scrollIntoView({ block: "nearest", behavior: "smooth" }), 700);
  }
  box.marked = marked;

  box.onclick = (event) => {
    const node = event.target.closest("[data-pick], .sentence");
    if (node?.dataset.pick) setTriggerValue("picked", node.dataset.pick);
    else if (node) choose(node);
  };
  box.onkeydown = (event) => {
    const place = sentences.indexOf(event.target);
    if (place < 0) return;
    const moves = {
      ArrowRight: place + 1,
      ArrowDown: place + 1,
      ArrowLeft: place - 1,
      ArrowUp: place - 1,
      Home: 0,
      End: sentences.length - 1,
    };
    if (event.key in moves) sentences[moves[event.key]]?.focus();
    else if (event.key === "Enter" || event.key === " ") choose(event.target);
    else return;
    event.preventDefault();
  };
}
