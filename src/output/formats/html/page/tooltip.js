// What is said about the box under the pointer or the cursor.

import { samplesText, shareText } from "./amounts.js";
import { element, make } from "./dom.js";
import { nameNodes } from "./rows.js";

const GAP = 14;

/**
 * @param {{before: number, now: number}} sides
 * @param {import("./amounts.js").Amounts} amounts
 */
function changeText({ before, now }, amounts) {
  const change = amounts.signed(now - before);

  if (!before || !now) return `${now ? "New" : "Gone"}: ${change}`;
  const share = shareText(Math.abs(now - before), before);
  return `From ${amounts.text(before)} to ${amounts.text(now)}: ${change}, ${share} ${now < before ? "less" : "more"}`;
}

/**
 * @param {import("./graph.js").Content} content
 * @param {import("./tree.js").Box} box
 */
export function describeBox({ tree, amounts, palette }, box) {
  const { name, parent, value, other, count } = box;
  /** @type {(title: string, amount: number, remark: string) => HTMLElement[]} */
  const line = (title, amount, remark) => [
    make("dt", "faint", title),
    make("dd", "", amounts.share(amount)),
    make("dd", "", amounts.text(amount)),
    make("dd", "faint", remark),
  ];
  const ofParent = parent?.parent ? `${shareText(value, parent.value)} of the frame above` : "";
  const isDoubtful = tree.view.isDiff && amounts.mayBeNoise(tree.view.sides(value, other));

  element("tooltip").replaceChildren(
    make("h2", "", ...nameNodes(name, palette)),
    make("p", "faint", name.path),
    make(
      "dl",
      "",
      ...line("Total", value, tree.view.before ? "" : samplesText(count)),
      ...line("Self", tree.self(box), ""),
    ),
    make("p", "", tree.view.isDiff ? changeText(tree.view.sides(value, other), amounts) : ""),
    make("p", "faint", isDoubtful ? "This may be sampling noise." : ""),
    make("p", "faint", ofParent),
  );
}

/**
 * Shows the tooltip beside a point of the window, on whichever side it fits.
 * @param {number} x
 * @param {number} y
 */
export function showTooltip(x, y) {
  const tooltip = element("tooltip");
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.min(x + GAP, window.innerWidth - width - GAP);
  const top = y + GAP + height < window.innerHeight ? y + GAP : y - GAP - height;
  tooltip.style.translate = `${Math.max(left, 0)}px ${Math.max(top, 0)}px`;
}

export function hideTooltip() {
  element("tooltip").hidden = true;
}
