// Drives the report of a sweep.

import { all, drive, one } from "./driver.js";

/** @type {(selector: string, attribute: string) => (string | null)[]} */
const values = (selector, attribute) => all(selector).map((it) => it.getAttribute(attribute));

/** @type {(selector: string, kind: string) => void} */
const send = (selector, kind) => void one(selector).dispatchEvent(new MouseEvent(kind, { bubbles: true }));

drive(
  {
    look() {},
    click: (selector) => send(selector, "click"),
    hover: (selector) => send(selector, "pointermove"),
    pick(selector, value) {
      /** @type {HTMLSelectElement} */ (one(selector)).value = value;
      send(selector, "change");
    },
  },
  () => ({
    marks: values("#canvas circle.mark", "data-point"),
    heights: values("#canvas circle.mark", "cy"),
    front: values("#canvas .pareto", "data-point"),
    rug: values("#canvas .rug", "data-point"),
    stairs: all(".stairs").length,
    rows: values("#points tbody tr", "data-point"),
    chosen: values('#points [aria-selected="true"]', "data-point"),
    ...Object.fromEntries(["details", "failures", "tip"].map((id) => [id, one(`#${id}`).textContent])),
    strangers: all("img, b").length,
  }),
);
