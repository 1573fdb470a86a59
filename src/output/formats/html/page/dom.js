// Elements. Names reach the page only as text nodes, never as markup.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function elementOf(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export function element(id) {
  return elementOf(id, HTMLElement);
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} id  of a button
 * @param {boolean} pressed
 */
export function setPressed(id, pressed) {
  element(id).setAttribute("aria-pressed", String(pressed));
}

/** @param {string} colour */
export function swatch(colour) {
  const made = make("span", "swatch");
  made.style.background = colour;
  return made;
}
