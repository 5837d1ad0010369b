// A table whose rows can be chosen by mouse or keyboard. Python owns the choice.
// Cell contents only ever enter the page through text nodes.

function element(tag, className = "", text = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.textContent = text;
  return node;
}

function link(page) {
  return Object.assign(element("a"), { href: `./${page}`, target: "_blank" });
}

function drawCell(cell, column) {
  const node = element("td", column.kind);
  const text = element("bdi", "", cell.text);
  node.classList.toggle("lesser", column.lesser || !(cell.text || cell.note));
  const figure = ["number", "bar"].includes(column.kind); // A card must always say what it is of.
  node.classList.toggle("long", !figure && (cell.text.length > 28 || Boolean(cell.note)));
  node.dataset.title = column.title;
  if (cell.size != null) {
    const track = element("span", "track");
    const bar = track.appendChild(element("span"));
    bar.style.width = `${100 * cell.size}%`;
    if (cell.colour) bar.style.background = cell.colour;
    node.append(track);
  } else if (cell.colour) {
    node.appendChild(element("span", "dot")).style.background = cell.colour;
  }
  if (column.kind === "before") node.appendChild(element("div")).append(text);
  else if (cell.link) node.appendChild(link(cell.link)).append(text);
  else node.append(text);
  if (cell.note) node.append(element("small", "", cell.note));
  node.title = cell.text;
  return node;
}

function draw(table, data) {
  const head = element("thead");
  const titles = head.insertRow();
  for (const column of data.columns) {
    const title = titles.appendChild(element(column.title ? "th" : "td", column.kind, column.title));
    title.classList.toggle("lesser", column.lesser);
    title.title = column.help || column.title;
    if (column.width) title.style.width = `${column.width}%`;
  }
  const body = element("tbody");
  for (const cells of data.rows) {
    body.insertRow().append(...cells.map((cell, place) => drawCell(cell, data.columns[place])));
  }
  table.replaceChildren(head, body);
  table.classList.toggle("sized", data.columns.some((column) => column.width));
  table.classList.toggle("many", data.columns.length > 3);
  table.classList.toggle("lines", data.columns.some((column) => column.kind === "match"));
}

export default function ({ data, parentElement, setTriggerValue }) {
  const table = parentElement.querySelector("table");
  table.setAttribute("aria-label", data.name);

  // Redrawing unchanged rows would drop the keyboard focus.
  const content = JSON.stringify([data.columns, data.rows]);
  if (table.content !== content) {
    table.content = content;
    draw(table, data);
  }
  if (data.reveal && table.revealed !== data.reveal) {
    table.revealed = data.reveal;
    table.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
  if (!data.values) return;

  table.setAttribute("role", "grid");
  const rows = [...table.tBodies[0].rows];
  const mark = (chosen) =>
    rows.forEach((row, place) => {
      row.setAttribute("aria-selected", place === chosen);
      row.tabIndex = place === Math.max(chosen, 0) ? 0 : -1;
    });
  mark(data.values.indexOf(data.selected));
  rows.forEach((row, place) => {
    row.onclick = () => {
      mark(place);
      setTriggerValue("picked", data.values[place]);
    };
    row.onkeydown = (event) => {
      const moves = { ArrowDown: place + 1, ArrowUp: place - 1, Home: 0, End: rows.length - 1 };
      if (event.key in moves) rows[moves[event.key]]?.focus();
      else if (event.key === "Enter" || event.key === " ") row.click();
      else return;
      event.preventDefault();
    };
  });
}
