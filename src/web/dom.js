// Everything is built from nodes, so that what clients wrote is only ever text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function card(title, ...children) {
  return html("section", { class: "card" }, html("h2", {}, title), children);
}

export function tableRow(cells) {
  return html("tr", {}, cells.map((cell) => html("td", {}, cell)));
}

export function table(headings, rows) {
  const head = html("tr", {}, headings.map((heading) => html("th", { scope: "col" }, heading)));
  return html("table", {}, html("thead", {}, head), html("tbody", {}, rows.map(tableRow)));
}

export function problemNote(error) {
  return html("p", { class: "bad", role: "alert" }, error.message);
}

// With lists of numbers kept on one line, and inline pictures cut short.
export function jsonBlock(value) {
  const shorten = (_, item) => (typeof item === "string" && item.length > 2000 ? `${item.slice(0, 40)}…` : item);
  const text = JSON.stringify(value, shorten, 2).replace(/\[\n[-+\d\s.,e]+\]/g, (list) => list.replace(/\s+/g, " "));
  return html("pre", { tabindex: 0 }, text);
}

// Its content is made when it is first opened.
export function disclosure(title, makeContent) {
  const details = html("details", {}, html("summary", {}, title));
  details.addEventListener("toggle", () => details.append(makeContent()), { once: true });
  return details;
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export const words = (name) => name.replaceAll("_", " ");
export const millimetres = (metres, decimals = 0) => (1000 * metres).toFixed(decimals);
export const degrees = (radians) => (180 / Math.PI * radians).toFixed(2);

// One of the daemon's phrases, as a sentence. It may begin with a file's name, whose case stays.
export function sentence(phrase) {
  return `${phrase.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1))}.`;
}
