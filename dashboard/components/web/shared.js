// What the components share. browser.py puts this file before each one's own script.

// A child is a node or a string. A string becomes a text node, so it is never read as HTML.
function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.map((child) => child ?? ""));
  return node;
}
