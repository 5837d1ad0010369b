// A row per sentence with its probability of each L1. Python owns the choice of a row.
// Texts only ever enter the page through text nodes.

function div(className, text = "", role = "") {
  const node = element("div", className, text);
  if (role) node.setAttribute("role", role);
  return node;
}

function row(role, number, words, gives, cells) {
  const node = div("row", "", "row");
  const opening = div("opening", "", role);
  opening.append(div("number", number), Object.assign(div("words", words), { title: words }));
  if (gives != null) opening.append(div("gives", gives));
  const strip = div("strip");
  strip.append(...cells);
  node.append(opening, strip);
  return node;
}

function draw(grid, data) {
  const titles = data.labels.map((label) =>
    Object.assign(div("cell", label.short, "columnheader"), { title: label.name }),
  );
  const head = row("columnheader", "", "Sentence", data.gives, titles);
  head.classList.add("head");
  const rows = data.rows.map((own) => {
    const cells = own.percents.map((percent, place) => {
      const { name, colour } = data.labels[place];
      const cell = div("cell", percent, "gridcell");
      cell.title = `${name}: ${percent}%`;
      cell.style.background = `color-mix(in srgb, ${colour} ${own.shades[place]}%, transparent)`;
      cell.classList.toggle("likeliest", place === own.likeliest);
      return cell;
    });
    return row("rowheader", own.index + 1, own.words, own.gives, cells);
  });
  grid.style.setProperty("--labels", data.labels.length);
  grid.style.setProperty("--letters", Math.max(...data.labels.map((label) => label.short.length)));
  grid.replaceChildren(head, ...rows);
}

// A long table shows its first rows and the chosen one, over a button that says how many there are.
function foldRows(grid, rows, chosen, more) {
  const firstRows = Number(getComputedStyle(grid).getPropertyValue("--first-rows")) || 10;
  const isLong = rows.length > firstRows + 1;
  rows.forEach((node, place) => {
    node.hidden = isLong && !grid.isUnfolded && place >= firstRows && place !== chosen;
  });
  more.hidden = !isLong;
  more.textContent = grid.isUnfolded ? `Show only the first ${firstRows}` : `Show all ${rows.length} sentences`;
  more.setAttribute("aria-expanded", Boolean(grid.isUnfolded));
}

export default function ({ data, parentElement, setTriggerValue }) {
  const grid = parentElement.querySelector(".grid");
  grid.setAttribute("aria-label", data.name);

  // Redrawing unchanged rows would drop the keyboard focus.
  const content = JSON.stringify([data.labels, data.gives, data.rows]);
  if (grid.content !== content) {
    grid.content = content;
    draw(grid, data);
  }
  const rows = [...grid.children].slice(1);
  const chosen = data.rows.findIndex((own) => own.index === data.selected);
  const more = parentElement.querySelector(".more");
  const fold = () => foldRows(grid, rows, chosen, more);
  more.onclick = () => {
    grid.isUnfolded = !grid.isUnfolded;
    fold();
    if (!grid.isUnfolded) more.scrollIntoView({ block: "nearest" });
  };
  fold();
  rows.forEach((node, place) => {
    node.setAttribute("aria-selected", place === chosen);
    node.tabIndex = place === Math.max(chosen, 0) ? 0 : -1;
    node.onclick = () => setTriggerValue("picked", data.rows[place].index);
    node.onkeydown = (event) => {
      const moves = { ArrowDown: place + 1, ArrowUp: place - 1, Home: 0, End: rows.length - 1 };
      if (event.key in moves) {
        const next = rows[moves[event.key]];
        if (next?.hidden) more.click();
        next?.focus();
      } else if (event.key === "Enter" || event.key === " ") node.click();
      else return;
      event.preventDefault();
    };
  });
}
