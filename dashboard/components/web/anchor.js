// Scrolls its place to the top of the window whenever `data.subject` changes.

const TOP = 100;
const MOST_TRIES = 20;
const INTERRUPTIONS = ["wheel", "pointerdown", "keydown"];

export default function ({ data, parentElement }) {
  const anchor = parentElement.querySelector("div");
  if (anchor.subject === data.subject) return;
  anchor.subject = data.subject;

  // What follows is still being drawn, so the page may at first be too short to scroll that far.
  let tries = 0;
  const timer = setInterval(() => {
    const { top } = anchor.getBoundingClientRect();
    if ((top >= 0 && top < TOP) || tries++ > MOST_TRIES) clearInterval(timer);
    else anchor.scrollIntoView({ block: "start" });
  }, 200);
  for (const type of INTERRUPTIONS) addEventListener(type, () => clearInterval(timer), { once: true });
}
