// A list of patterns, of which the chosen one is unfolded. Python owns the choice, and the
// teacher's decisions about each mark. Texts only ever enter the page through text nodes.

// `name` finds a control again after a redraw, so that it keeps the keyboard focus.
function button(className, name, onClick, ...children) {
  const node = element("button", className, ...children);
  node.dataset.name = name;
  node.onclick = onClick;
  return node;
}

function drawWritten([before, words, after]) {
  return element("bdi", "phrase", before, element("span", "marked", words), after);
}

function drawCorrected([before, words, after]) {
  return element("bdi", "phrase", before, element("span", "correction", words), after);
}

function drawExample({ written, advice, sure }) {
  const node = element("span", "example", drawWritten(written));
  for (const phrase of advice) {
    node.append(element("span", "", element("span", "quiet", sure ? "→ " : "→ perhaps "), drawCorrected(phrase)));
  }
  return node;
}

function drawOption(mark, option, place, decide) {
  const isChosen = option.text === mark.chosen;
  const choose = () => decide([{ mark: mark.number, correction: isChosen ? null : option.text }]);
  const node = button("option", `option ${mark.number} ${place}`, choose, drawCorrected(option.phrase));
  node.setAttribute("aria-pressed", isChosen);
  return node;
}

function drawTypingBox(mark, decide) {
  const box = element("input");
  box.dataset.name = `typed ${mark.number}`;
  box.placeholder = `${mark.options.length ? "Or type" : "Type"} what replaces “${mark.written[1]}”`;
  box.setAttribute("aria-label", `Your correction of “${mark.written[1]}”`);
  box.value = mark.typed;
  box.maxLength = 200;
  box.onchange = () => decide([{ mark: mark.number, correction: box.value.trim() || null }]);
  return box;
}

function drawMark(mark, decide) {
  const toggle = () => decide([{ mark: mark.number, dismissed: !mark.dismissed }]);
  const action = button("action", `dismiss ${mark.number}`, toggle, mark.dismissed ? "Restore" : "Dismiss");
  const words = element("span", "", drawWritten(mark.written));
  if (mark.student) words.prepend(element("bdi", "student quiet", mark.student));
  const node = element("div", mark.dismissed ? "mark dismissed" : "mark", element("div", "line", words, action));
  node.setAttribute("role", "group");
  node.setAttribute("aria-label", `${mark.student} ${mark.written.join("")}`.trim());
  if (mark.dismissed) return node;
  node.append(...mark.options.map((option, place) => drawOption(mark, option, place, decide)));
  node.append(drawTypingBox(mark, decide));
  return node;
}

function drawMarks(pattern, decide) {
  const nodes = [];
  for (const explanation of new Set(pattern.marks.map((mark) => mark.explanation))) {
    const explained = pattern.marks.filter((mark) => mark.explanation === explanation);
    nodes.push(element("p", "", explanation), ...explained.map((mark) => drawMark(mark, decide)));
  }
  const notes = [];
  if (pattern.marks.some((mark) => !mark.dismissed && mark.chosen === null && mark.options.length)) {
    notes.push("Until you choose, the sheet offers each suggestion with “perhaps”.");
  }
  const total = pattern.numbers.length;
  if (total > pattern.marks.length) notes.push(`These are the first ${pattern.marks.length} of ${total}.`);
  const footer = element("div", "line", element("span", "quiet", notes.join(" ")));
  if (total > 1) {
    const dismissed = pattern.kept > 0;
    const toggleAll = () => decide(pattern.numbers.map((mark) => ({ mark, dismissed })));
    footer.append(button("action", "dismiss all", toggleAll, `${dismissed ? "Dismiss" : "Restore"} all ${total}`));
  }
  return [...nodes, footer];
}

function drawBar(row) {
  const bar = element("span", "bar");
  bar.style.cssText = `width: ${100 * row.share}%; background: ${row.colour}`;
  const track = element("span", "track", bar);
  if (row.high != null) {
    const whisker = element("span", "whisker");
    whisker.style.cssText = `left: ${100 * row.low}%; right: ${100 - 100 * row.high}%`;
    track.append(whisker);
  }
  return element("div", row.own ? "own" : "", element("bdi", "", row.label), track, element("span", "", row.text));
}

function drawSection(section) {
  const node = element("section", "", element("strong", "quiet", section.title));
  if (section.bars) node.append(element("div", "bars", ...section.bars.map(drawBar)));
  if (section.text) node.append(element("p", "", section.text));
  if (section.source) node.append(element("p", "source", section.source));
  return node;
}

function drawPattern(pattern, unfold, decide) {
  const title = [element("strong", "", pattern.name), element("span", "quiet", pattern.count)];
  const heading = button("heading", `pattern ${pattern.id}`, () => unfold(pattern.id), ...title);
  heading.setAttribute("aria-expanded", Boolean(pattern.marks));
  if (pattern.marks) {
    return element("li", "open", heading, ...drawMarks(pattern, decide), ...pattern.parts.map(drawSection));
  }
  if (pattern.example) heading.append(drawExample(pattern.example));
  if (pattern.students) heading.append(element("bdi", "example quiet", pattern.students));
  return element("li", "", heading);
}

function bringIntoView(list, item, movePage) {
  const below = item.offsetTop + item.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(item.offsetTop, Math.max(list.scrollTop, below));
  if (movePage) list.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

export default function ({ data, parentElement, setTriggerValue }) {
  const list = parentElement.querySelector("ul");
  list.setAttribute("aria-label", data.name);
  list.send = (event) => setTriggerValue("picked", event);

  const content = JSON.stringify(data.patterns);
  if (list.content === content) return;
  const isFirstDrawing = !list.content;
  list.content = content;

  // Of two quick events only the second may arrive, so each repeats those not yet answered.
  const unanswered = [];
  const decide = (decisions) => {
    unanswered.push(...decisions);
    list.send([...unanswered]);
  };
  const focused = list.querySelector(":focus");
  const scrolled = list.scrollTop;
  if (focused) focused.onchange = null; // Taking a half-typed box away is no decision.
  list.replaceChildren(...data.patterns.map((pattern) => drawPattern(pattern, (id) => list.send(id), decide)));
  list.scrollTop = scrolled;
  const controls = [...list.querySelectorAll("[data-name]")];
  const successor = controls.find((control) => control.dataset.name === focused?.dataset.name);
  successor?.focus({ preventScroll: true });
  if (successor?.tagName === "INPUT") successor.value = focused.value;

  const place = data.patterns.findIndex((pattern) => pattern.marks);
  const unfolded = place < 0 ? null : `${place} ${data.patterns[place].id}`;
  if (unfolded && unfolded !== list.unfolded) bringIntoView(list, list.children[place], !isFirstDrawing);
  list.unfolded = unfolded;
}
