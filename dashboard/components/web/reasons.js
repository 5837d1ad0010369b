// A list of reasons, with a card for each. reasons.py sends the data, and is told which card was
// picked. Texts only ever enter the page through text nodes.

// The line at the top of a card: the kind of pattern, how often the text has it, and a link.
function drawAbout(reason) {
  const about = element("div", "about");
  about.append(element("span", "kind", reason.kind), element("span", "times", reason.times));
  if (reason.link) {
    const link = element("a", "", "Search the corpus");
    link.href = `./${reason.link}`;
    link.target = "_blank";
    about.append(link);
  }
  return about;
}

function drawQuote([before, match, after]) {
  const quote = element("bdi", "quote");
  quote.append(`“${before}`, element("mark", "", match), `${after}”`);
  return quote;
}

function drawCard(reason) {
  const button = element("button");
  button.append(
    element("strong", "", reason.pattern),
    drawQuote(reason.quote),
    element("span", "", reason.verdict),
  );
  const card = element("li");
  card.style.setProperty("--colour", reason.colour);
  card.append(drawAbout(reason), button);
  return card;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const list = parentElement.querySelector("ol");
  list.setAttribute("aria-label", data.name);

  // Redrawing unchanged reasons would drop the keyboard focus.
  const content = JSON.stringify(data.reasons);
  if (list.drawnContent !== content) {
    list.drawnContent = content;
    list.replaceChildren(...data.reasons.map(drawCard));
  }
  list.querySelectorAll("button").forEach((button, position) => {
    button.setAttribute("aria-pressed", position === data.selected);
    button.onclick = () => setTriggerValue("picked", position);
  });
}
