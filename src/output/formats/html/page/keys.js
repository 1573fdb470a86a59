// What keys do, other than those that the focused control has used.

import { element, elementOf } from "./dom.js";

/** The button that each key presses. */
const SHORTCUTS = new Map([
  ["i", "inverted"],
  ["b", "before"],
  ["o", "own"],
  ["w", "idle"],
  ["n", "native"],
  ["k", "kernel"],
  ["l", "lines"],
  ["t", "table"],
  ["d", "theme"],
  ["?", "help"],
]);

/**
 * @param {import("./main.js").Page} page
 * @param {KeyboardEvent} event
 * @returns {boolean} whether the key was used
 */
export function pressKey(page, event) {
  const { key, target, shiftKey } = event;
  const { settings, zoom, tree } = page.content;
  const button = SHORTCUTS.get(key.toLowerCase());

  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return false;
  if (target instanceof HTMLSelectElement || element("keys").hasAttribute("open")) return false;
  if (target === element("search")) {
    if (key !== "Enter" && key !== "Escape") return false;
    element("graph").focus();
    if (key === "Escape") page.change({ query: "" });
    else page.goToMatch(shiftKey ? -1 : 1);
  } else if (key === "/") {
    elementOf("search", HTMLInputElement).select();
    element("search").focus();
  } else if (key.toLowerCase() === "m") {
    page.goToMatch(shiftKey ? -1 : 1);
  } else if (key === "Escape") {
    if (zoom.parent) page.zoomTo(tree.root);
    else page.change({ picked: null, ...(settings.query ? { query: "" } : { range: null }) });
  } else if (button) {
    if (!element(button).matches("[hidden], body:not(.diff) .if-diff")) element(button).click();
  } else if (key === "Enter" && target instanceof HTMLButtonElement) {
    return false;
  } else if (target !== element("detail-port") && page.graph.press(key)) {
    element("graph").focus();
  } else {
    return false;
  }
  return true;
}
