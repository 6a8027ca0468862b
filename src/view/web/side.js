// Fills the document from one model, and keeps the panes and the details on one focus: the pinned one, or else the
// hovered one.

import { detailsOf } from "./details.js";
import { fabricPane } from "./fabric-pane.js";
import { focusIn, fragmentOf, marksOf } from "./focus.js";
import { graphPane } from "./graph-pane.js";
import { fillChanges, fillHeader, fillLegend, fillLists, wireUpSearch } from "./panels.js";
import { select } from "./support.js";

/** @type {(focus: Focus | null) => string} */
const focusKey = (focus) => (focus ? `${focus.kind} ${focus.index}` : "");

/** @type {(model: Model, turnTo: (side: string) => void) => Side} */
export function startSide(model, turnTo) {
  /** @type {Pane[]} */
  const panes = [];
  const details = select("#details");
  /** @type {Focus | null} */
  let pinned = null;
  let shownKey = "";

  const show = (/** @type {Focus | null} */ focus) => {
    if (focusKey(focus) === shownKey) return;
    shownKey = focusKey(focus);
    const marks = focus && marksOf(model, focus);
    panes.forEach((pane) => pane.mark(marks));
    details.replaceChildren(...(focus ? detailsOf(model, controls, focus) : []));
  };
  const setPin = (/** @type {Focus | null} */ focus) => {
    pinned = focus;
    show(focus);
    document.body.classList.toggle("pinned", focus !== null);
    for (const button of document.querySelectorAll("aside .choice")) {
      button.setAttribute("aria-pressed", String(button.getAttribute("data-focus") === focusKey(focus)));
    }
    history.replaceState(null, "", fragmentOf(model, focus));
  };
  /** @type {Controls} */
  const controls = {
    hover: (focus) => show(pinned ?? focus),
    pin: (focus) => setPin(focusKey(focus) === focusKey(pinned) ? null : focus),
    visit(focus) {
      setPin(focus);
      panes.forEach((pane) => pane.reveal());
    },
  };

  // The panes come last, since they fit themselves to the room that is left.
  fillHeader(model.page);
  fillLists(model.page, controls);
  if (model.page.change) fillChanges(model.page.change, controls, turnTo);
  fillLegend(model);
  wireUpSearch(model, controls);
  select("#graph").hidden = model.ops.length === 0;
  panes.push(fabricPane(model, controls));
  if (model.ops.length > 0) panes.push(graphPane(model, controls));
  select("#unpin").addEventListener("click", () => setPin(null));

  return {
    panes,
    fragment: () => fragmentOf(model, pinned),
    unpin: () => setPin(null),
    follow(fragment) {
      const focus = focusIn(model, fragment);
      if (focus) controls.visit(focus);
    },
    takeOver(other) {
      panes.forEach((pane, index) => pane.viewport.imitate(other.panes[index]?.viewport));
      setPin(focusIn(model, other.fragment()));
    },
  };
}
