// A list of patterns, of which the chosen one is unfolded. Python owns the choice.
// Texts only ever enter the page through text nodes.

function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function drawPlace({ words, correction, who, plain }) {
  const node = element("span", "place");
  if (who) node.append(element("bdi", "who", who));
  node.append(element("bdi", plain ? "who" : "words", words));
  if (correction != null) node.append(" → ", element("bdi", "correction", correction));
  return node;
}

function drawBar(row) {
  const [bar, whisker] = [element("span", "bar"), element("span", "whisker")];
  bar.style.cssText = `width: ${100 * row.share}%; background: ${row.colour}`;
  const track = element("span", "track", bar);
  if (row.high != null) {
    whisker.style.cssText = `left: ${100 * row.low}%; right: ${100 - 100 * row.high}%`;
    track.append(whisker);
  }
  return element("div", row.own ? "own" : "", element("bdi", "", row.label), track, element("span", "", row.text));
}

function drawPart(part) {
  const node = element("section", "", element("strong", "title", part.title));
  if (part.bars) node.append(element("div", "bars", ...part.bars.map(drawBar)));
  if (part.text) node.append(element("p", "", part.text));
  if (part.source) node.append(element("p", "source", part.source));
  return node;
}

function draw(one, pick) {
  const name = element("strong", "", one.name);
  const button = element("button", "", name, element("span", "count", one.count));
  button.setAttribute("aria-expanded", Boolean(one.parts));
  button.dataset.id = one.id;
  button.onclick = () => pick(one.id);
  const places = element("div", "places", ...one.places.map(drawPlace));
  if (!one.parts) {
    button.append(places);
    return element("li", "", button);
  }
  return element("li", "open", button, element("p", "", one.explanation), places, ...one.parts.map(drawPart));
}

export default function ({ data, parentElement, setTriggerValue }) {
  const list = parentElement.querySelector("ul");
  list.setAttribute("aria-label", data.name);
  list.pick = (id) => setTriggerValue("picked", id);

  const content = JSON.stringify(data.patterns);
  if (list.content === content) return;
  const isNew = !list.content;
  list.content = content;
  const focused = list.querySelector(":focus")?.dataset.id;
  list.replaceChildren(...data.patterns.map((one) => draw(one, (id) => list.pick(id))));
  [...list.querySelectorAll("button")].find((one) => one.dataset.id === focused)?.focus({ preventScroll: true });
  const open = list.querySelector(".open");
  if (!open) return;
  const below = open.offsetTop + open.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(open.offsetTop, Math.max(list.scrollTop, below));
  if (!isNew) open.scrollIntoView({ block: "nearest", behavior: "smooth" });
}
