// Everything on the page is made here, from nodes. No string is ever parsed as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

/** Leaves text that has not changed alone, so that it can be selected. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Shows `[term, value]` pairs in a `<dl>`, and keeps the nodes that it has. */
export function setTerms(list, pairs) {
  while (list.children.length > pairs.length) list.lastChild.remove();
  pairs.forEach(([term, value], index) => {
    const entry = list.children[index] ?? list.appendChild(html("div", {}, html("dt"), html("dd")));
    setText(entry.firstChild, term);
    setText(entry.lastChild, value);
  });
}

export function table(headings, rows) {
  const head = html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)));
  return html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows));
}

export const meter = () => html("span", { class: "meter", "aria-hidden": true }, html("span"));

export function setMeter(node, fraction) {
  node.firstChild.style.width = `${100 * Math.min(Math.max(fraction, 0), 1)}%`;
}
