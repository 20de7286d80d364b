// Building the page. Text only ever goes in as text nodes, so a name that holds markup stays a name.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return found;
}

/** @param {string} id */
export const byId = (id) => find(id, HTMLElement);

/**
 * @param {string} tag A tag name, with classes after dots.
 * @param {...(Node | string)} children
 */
export function make(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

/**
 * Changes only what differs, so that focus, scrolling and a click in progress survive.
 * @param {Node} parent
 * @param {...(Node | string)} children
 */
export function fill(parent, ...children) {
  children.forEach((child, index) => {
    const [old, fresh] = [parent.childNodes[index], typeof child === "string" ? new Text(child) : child];
    if (!old) parent.appendChild(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (old.cloneNode().isEqualNode(fresh.cloneNode())) fill(old, ...fresh.childNodes);
    else old.replaceWith(fresh);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** @param {string} text */
export const aside = (text) => make("p.faint", text);

/** @param {string} colour Of a curve or a path, to go before its name. */
export function swatch(colour) {
  const square = make("span", "■ ");
  square.style.color = colour;
  return square;
}

/** @param {[string, Node | string][]} entries */
export const facts = (entries) =>
  make("dl", ...entries.flatMap(([term, value]) => [make("dt", term), make("dd", value)]));

/**
 * @param {string[]} headings
 * @param {(HTMLElement | string)[][]} rows
 */
export function table(headings, rows) {
  const asCell = (/** @type {HTMLElement | string} */ cell) =>
    typeof cell === "string" ? make("td", cell) : cell;
  const head = make("tr", ...headings.map((text) => make("th", text)));
  const body = rows.map(([label, ...cells]) => make("tr", make("th", label), ...cells.map(asCell)));
  return make("table", make("thead", head), make("tbody", ...body));
}
