// A text with its changes marked, in which a sentence or the whole can be edited in place.
// Python owns the text. It only ever enters the page through text nodes and a box's value.

function button(className, text, onClick) {
  const node = element("button", className, text);
  node.onclick = onClick;
  return node;
}

const textOf = (pieces) => pieces.map((piece) => piece.new).join("");

// A change that is nothing but white space would be invisible, so it gets signs.
function visible(text, keepBreaks) {
  if (text.trim()) return text;
  return text.replace(/[^\r\n]/g, "·").replace(/[\r\n]+/g, (breaks) => (keepBreaks ? `¶${breaks}` : "¶"));
}

function drawPiece(piece) {
  if (piece.old === undefined) return [piece.new];
  const added = element("ins", "", visible(piece.new, true));
  if (piece.recased) {
    added.className = "recased";
    added.title = `Was: ${piece.old}`;
    return [added];
  }
  const removed = element("del", "", visible(piece.old, false));
  if (!piece.old || (piece.old === " " && piece.new.includes("\n"))) return [added];
  if (!piece.new) return [removed];
  return [removed, piece.new === " " ? " " : added];
}

// A box in the place of `nodes`. `onSubmit` gets its text, and closing it brings them back.
function openEditor(nodes, text, label, onSubmit, onClose) {
  const box = element("textarea");
  box.value = text;
  box.dir = "auto";
  box.setAttribute("aria-label", label);
  const unchanged = box.value;
  const close = () => {
    editor.replaceWith(...nodes);
    onClose();
  };
  const submit = () => {
    if (box.value === unchanged) return close();
    score.textContent = "Scoring…";
    onSubmit(box.value);
  };
  const score = button("primary", "Score again", submit);
  const editor = element("div", "editor", box, element("div", "buttons", score, button("", "Cancel", close)));
  editor.close = close;
  editor.isUntouched = () => box.value === unchanged;
  const fit = () => {
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight + 4}px`;
  };
  box.oninput = fit;
  box.onkeydown = (event) => {
    event.stopPropagation(); // Or Streamlit would take a letter for one of its shortcuts.
    if (event.key === "Escape") close();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit();
  };
  nodes[0].before(editor);
  nodes.forEach((node) => node.remove());
  fit();
  box.setSelectionRange(0, 0);
  box.focus();
  return editor;
}

function drawKey(data) {
  if (!data.moves) return [];
  const move = element("span", "", element("span", "move", "±"), ` ${data.moves}`);
  return [element("del", "", "taken out"), element("ins", "", "put in"), move];
}

export default function ({ data, parentElement, setTriggerValue }) {
  const box = parentElement.querySelector(".text");
  const footer = parentElement.querySelector(".footer");
  box.setAttribute("aria-label", data.name);
  box.send = (passage, text) => setTriggerValue("picked", { passage, text, version: data.version });

  // Redrawing an unchanged text would throw away what is being typed.
  const content = JSON.stringify([data.passages, data.moves]);
  if (box.content === content) return;
  const isFirstDrawing = !box.content;
  box.content = content;

  // One box is open at a time, and what was typed in it is never dropped for another.
  let editor = null;
  const edit = (nodesToReplace, text, label, passage) => {
    if (editor && !editor.isUntouched()) return editor.querySelector("textarea").focus();
    editor?.close();
    const nodes = nodesToReplace();
    const closed = () => {
      editor = null;
      if (passage !== null) nodes[0].focus();
    };
    editor = openEditor(nodes, text, label, (typed) => box.send(passage, typed), closed);
  };

  const whole = element("div", "whole");
  const sentences = [];
  data.passages.forEach((passage, place) => {
    const words = element("span", "", ...passage.words.flatMap(drawPiece));
    if (passage.move) words.append(element("span", "move", passage.move));
    whole.append(...passage.gap.flatMap(drawPiece), words);
    if (!passage.numbers) return;
    words.className = "sentence";
    words.dataset.tag = passage.numbers;
    words.setAttribute("role", "button");
    words.tabIndex = sentences.length ? -1 : 0;
    words.onclick = () => edit(() => [words], textOf(passage.words), `Sentence ${passage.numbers}`, place);
    sentences.push(words);
  });
  whole.onkeydown = (event) => {
    const place = sentences.indexOf(event.target);
    if (place < 0) return;
    const steps = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
    if (event.key in steps) sentences[place + steps[event.key]]?.focus();
    else if (event.key === "Enter" || event.key === " ") event.target.click();
    else return;
    event.preventDefault();
  };

  const fullText = data.passages.map((passage) => textOf([...passage.gap, ...passage.words])).join("");
  const editAll = button("link", "Edit the whole text", () => edit(() => [whole], fullText, "The whole text", null));
  box.replaceChildren(whole);
  footer.replaceChildren(element("span", "key", ...drawKey(data)), editAll);

  if (isFirstDrawing && data.start_at !== null) sentences[data.start_at]?.click();
  const changes = [...whole.querySelectorAll("ins, del")];
  const isInView = (node) => node.offsetTop > box.scrollTop && node.offsetTop < box.scrollTop + box.clientHeight - 30;
  if (changes.length && !changes.some(isInView)) box.scrollTop = changes[0].offsetTop - 60;
}
