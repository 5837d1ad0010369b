// A table whose rows can be chosen by mouse or keyboard. picker.py sends the data, and is told
// which row was picked. Cell contents only ever enter the page through text nodes.

// On a phone, a row of a table with more columns than this becomes a card,
const MOST_COLUMNS_ON_A_PHONE = 3;
// and a cell with more characters than this gets a line of the card to itself.
const MOST_CHARACTERS_IN_A_SHORT_CELL = 28;

function drawBar(cell) {
  const bar = element("span");
  bar.style.width = `${100 * cell.size}%`;
  if (cell.colour) bar.style.background = cell.colour;
  const track = element("span", "track");
  track.append(bar);
  return track;
}

function drawDot(colour) {
  const dot = element("span", "dot");
  dot.style.background = colour;
  return dot;
}

function drawText(cell, column) {
  const text = element("bdi", "", cell.text);
  if (column.kind === "before") {
    const context = element("div"); // picker.css cuts it short on the left.
    context.append(text);
    return context;
  }
  if (cell.link) {
    const link = element("a");
    link.href = `./${cell.link}`;
    link.target = "_blank";
    link.append(text);
    return link;
  }
  return text;
}

function isLong(cell, column) {
  // A card shows a long cell without its column's title, and a figure cannot do without one.
  if (column.kind === "number" || column.kind === "bar") return false;
  return cell.text.length > MOST_CHARACTERS_IN_A_SHORT_CELL || Boolean(cell.note);
}

function drawCell(cell, column) {
  const node = element("td", column.kind);
  const isEmpty = !cell.text && !cell.note;
  node.classList.toggle("lesser", column.lesser || isEmpty);
  node.classList.toggle("long", isLong(cell, column));
  node.dataset.title = column.title;
  node.title = cell.text;

  if (cell.size != null) node.append(drawBar(cell));
  else if (cell.colour) node.append(drawDot(cell.colour));
  node.append(drawText(cell, column));
  if (cell.note) node.append(element("small", "", cell.note));
  return node;
}

function drawColumnTitle(column) {
  const tag = column.title ? "th" : "td"; // An empty header would confuse a screen reader.
  const node = element(tag, column.kind, column.title);
  node.classList.toggle("lesser", column.lesser);
  node.title = column.help || column.title;
  if (column.width) node.style.width = `${column.width}%`;
  return node;
}

function drawTable(table, { columns, rows }) {
  const head = element("thead");
  head.insertRow().append(...columns.map(drawColumnTitle));
  const body = element("tbody");
  for (const cells of rows) {
    const nodes = cells.map((cell, position) => drawCell(cell, columns[position]));
    body.insertRow().append(...nodes);
  }
  table.replaceChildren(head, body);
  table.classList.toggle("sized", columns.some((column) => column.width));
  table.classList.toggle("many", columns.length > MOST_COLUMNS_ON_A_PHONE);
  table.classList.toggle("lines", columns.some((column) => column.kind === "match"));
}

// `chosen` is a row's position, or -1 for none. The Tab key stops at that row, or else at the first.
function markChosenRow(rows, chosen) {
  const tabStop = Math.max(chosen, 0);
  rows.forEach((row, position) => {
    row.setAttribute("aria-selected", position === chosen);
    row.tabIndex = position === tabStop ? 0 : -1;
  });
}

function handleKey(event, rows, position) {
  const destinations = {
    ArrowDown: position + 1,
    ArrowUp: position - 1,
    Home: 0,
    End: rows.length - 1,
  };
  if (event.key in destinations) {
    rows[destinations[event.key]]?.focus();
    event.preventDefault();
  } else if (event.key === "Enter" || event.key === " ") {
    rows[position].click();
    event.preventDefault();
  }
}

function makeRowsChoosable(table, { values, selected }, onPick) {
  table.setAttribute("role", "grid");
  const rows = [...table.tBodies[0].rows];
  markChosenRow(rows, values.indexOf(selected));
  rows.forEach((row, position) => {
    row.onclick = () => {
      markChosenRow(rows, position); // At once, without waiting for Python to answer.
      onPick(values[position]);
    };
    row.onkeydown = (event) => handleKey(event, rows, position);
  });
}

export default function ({ data, parentElement, setTriggerValue }) {
  const table = parentElement.querySelector("table");
  table.setAttribute("aria-label", data.name);

  // Redrawing unchanged rows would drop the keyboard focus.
  const content = JSON.stringify([data.columns, data.rows]);
  if (table.drawnContent !== content) {
    table.drawnContent = content;
    drawTable(table, data);
  }
  // Python asks for the table to be scrolled into view by sending a new value of `reveal`.
  if (data.reveal && table.lastReveal !== data.reveal) {
    table.lastReveal = data.reveal;
    table.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
  if (data.values) makeRowsChoosable(table, data, (value) => setTriggerValue("picked", value));
}
