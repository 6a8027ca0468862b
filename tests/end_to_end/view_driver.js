// Drives a page of `loom view`.

import { all, drive, one } from "./driver.js";

/** @type {(within: string, attribute: string) => string[]} */
const names = (within, attribute) =>
  all(`${within} [${attribute}]`)
    .map((it) => it.getAttribute(attribute) ?? "")
    .sort();

/** @type {(within: string, attribute: string) => Record<string, string | null>} */
const texts = (within, attribute) =>
  Object.fromEntries(all(`${within} [${attribute}]`).map((it) => [it.getAttribute(attribute), it.textContent]));

/** The pixel at the middle of a named shape. @type {(within: string, attribute: string, name: string) => Point} */
function middleOf(within, attribute, name) {
  const shape = all(`${within} [${attribute}]`).find((it) => it.getAttribute(attribute) === name);
  if (!shape) throw new Error(`nothing in ${within} has ${attribute}=${name}`);
  const line = shape.querySelector("path");
  if (line) return line.getPointAtLength(line.getTotalLength() / 2).matrixTransform(line.getScreenCTM() ?? undefined);
  const { x, y, width, height } = shape.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

/** Sends an event to whatever is at a pixel. @type {(type: string, at: Point) => void} */
function pointer(type, { x, y }) {
  document.elementFromPoint(x, y)?.dispatchEvent(new PointerEvent(type, { clientX: x, clientY: y, bubbles: true }));
}

/** @type {(pane: string) => Point} */
function inPane(pane) {
  const { x, y } = one(`${pane} .surface`).getBoundingClientRect();
  return { x: x + 5, y: y + 5 };
}

/** @type {(target: Element, key: string) => void} */
const press = (target, key) => void target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));

let last = { x: 0, y: 0 };

/** @type {Record<string, (...words: string[]) => void>} */
const ACTIONS = {
  look() {},
  hover: (within, attribute, name) => pointer("pointermove", (last = middleOf(within, attribute, name))),
  click: () => ["pointerdown", "pointerup", "click"].forEach((type) => pointer(type, last)),
  leave: () => pointer("pointermove", inPane("#graph")),
  push: (selector) => one(selector).click(),
  key: (pane, key) => press(one(`${pane} .surface`), key),
  wheel(pane) {
    const { x: clientX, y: clientY } = inPane(pane);
    one(`${pane} .surface`).dispatchEvent(new WheelEvent("wheel", { deltaY: -100, clientX, clientY }));
  },
  drag(pane) {
    const { x, y } = inPane(pane);
    pointer("pointerdown", { x, y });
    ["pointermove", "pointerup", "click"].forEach((type) => pointer(type, { x: x + 60, y: y + 40 }));
  },
  search(text) {
    const input = /** @type {HTMLInputElement} */ (one("#search input"));
    input.value = text;
    input.dispatchEvent(new Event("input"));
    press(input, "Enter");
  },
};

/** The pane's shift across and down, and its scale. @type {(pane: string) => number[]} */
const viewOf = (pane) =>
  (
    one(`${pane} .world`)
      .getAttribute("transform")
      ?.match(/-?[\d.]+/g) ?? []
  ).map(Number);

const observe = () => ({
  title: one("h1").textContent,
  header: one("header").innerText,
  notes: one("#notes").textContent,
  loops: one("#loops").textContent,
  details: one("#details").innerText,
  ops: names("#graph .base", "data-op"),
  unplaced: all("#graph .base .unplaced").map((it) => it.getAttribute("data-op")),
  tenants: texts("#fabric .base", "data-tenant"),
  cards: all("#fabric .base .name").map((it) => [it.textContent, it.getAttribute("x"), it.getAttribute("y")]),
  blockPaths: all("#fabric .base .block").length,
  markedOps: names("#graph .marks", "data-op"),
  markedNets: names("#graph .marks", "data-net"),
  markedLinks: names("#fabric .marks", "data-link"),
  markedBlocks: names("#fabric .marks", "data-component"),
  side: document.querySelector("#sides [aria-pressed=true]")?.textContent,
  changes: one("#changes").textContent,
  editedOps: names("#graph .base", "data-edited"),
  editedNets: all("#graph .base .edited").map((it) => it.getAttribute("data-net")),
  ghosts: names("#fabric .base", "data-ghost"),
  markedGhosts: names("#fabric .marks", "data-ghost"),
  outages: names("#fabric .base", "data-outage"),
  fragment: location.hash,
  tags: texts("#fabric .marks", "data-tag-on"),
  views: { "#graph": viewOf("#graph"), "#fabric": viewOf("#fabric") },
  elements: [...new Set(all("*").map((it) => it.localName))].sort(),
  scripts: all("script").length,
});

drive(ACTIONS, observe);
