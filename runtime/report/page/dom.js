// Building the page. A child that is no element becomes a text node, so markup in data stays text.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  return setChildren(element, children);
}

// Leaves out null, false and the empty text, so that `condition && child` works.
function setChildren(element, children) {
  element.replaceChildren();
  for (const child of [children].flat(Infinity)) {
    if (child != null && child !== false && child !== "") element.append(child);
  }
  return element;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);

const faint = (...children) => html("span", { class: "faint" }, children);
const pill = (status, text) => html("span", { class: `pill ${status}` }, text);
const dot = (status) => html("span", { class: `dot ${status}` });

// Selection goes through the address, so the back button works and a model can be linked to.
const addressOf = (node) => `#${encodeURIComponent(node.key)}`;

// Marks the links to `node` among those in `container`.
function markCurrent(container, node) {
  container.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const link = node && container.querySelector(`a[href="${addressOf(node)}"]`);
  link?.setAttribute("aria-current", "true");
  link?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function duration(microseconds) {
  const seconds = microseconds / 1e6;
  if (seconds < 0.01) return `${+(seconds * 1000).toFixed(1)} ms`;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${+seconds.toFixed(2)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds / 60) % 60)} min`;
}
