// What is around the panes: the header, the search box, the lists of loops and notes, and the legend.

import { LOADS, SIGNS } from "./fabric-shapes.js";
import { search } from "./focus.js";
import { grouped, html, select, svg } from "./support.js";

const MOST_RESULTS = 12;
const STATUS = {
  fabric: "fabric",
  verified: "verified",
  illegal: "illegal",
  infeasible: "proved infeasible",
  unproved: "invalid proof",
};

/** @param {Page} page */
export function fillHeader({ title, status, facts }) {
  select("h1").textContent = title;
  select("#status").textContent = STATUS[status];
  const fact = (/** @type {Fact} */ [label, value]) =>
    html("div", {}, [html("dt", {}, [label]), html("dd", {}, [value])]);
  select("#facts").append(...facts.map(fact));
}

/** @type {(controls: Controls, focus: Focus, children: (Node | string)[]) => HTMLElement} */
function choice(controls, focus, children) {
  const button = html("button", { class: "choice", "data-focus": `${focus.kind} ${focus.index}` }, children);
  button.addEventListener("pointerenter", () => controls.hover(focus));
  button.addEventListener("pointerleave", () => controls.hover(null));
  button.addEventListener("click", () => controls.visit(focus));
  return button;
}

/** @type {(page: Page, controls: Controls) => void} */
export function fillLists({ intervals, is_scheduled: isScheduled, notes, outages }, controls) {
  select("#interval").textContent = isScheduled ? "II" : "est. II";
  select("#loops").hidden = intervals.length === 0;
  intervals.forEach(({ source, ii, ii_bound: bound, limit }, index) => {
    const texts = [source ?? "graph", limit === "nothing" ? "full rate" : limit, String(ii), String(bound)];
    const cells = texts.map((text) => html("span", {}, [text]));
    select("#loops").append(choice(controls, { kind: "loop", index }, cells));
  });
  select("#notes").hidden = notes.length + outages.length === 0;
  notes.forEach(({ label, text, ops, blocks }, index) => {
    const words = [html("strong", {}, [label]), " ", text];
    const hasMarks = ops.length + blocks.length > 0;
    select("#notes").append(hasMarks ? choice(controls, { kind: "note", index }, words) : html("p", {}, words));
  });
  if (outages.length > 0) select("#notes").append(html("h2", {}, ["Out of order"]));
  for (const { name, block, link } of outages) {
    /** @type {Focus | null} */
    const focus =
      block !== null ? { kind: "component", index: block } : link !== null ? { kind: "link", index: link } : null;
    const words = [html("code", {}, [name])];
    select("#notes").append(
      focus ? choice(controls, focus, words) : html("p", {}, [...words, " is not in the fabric"]),
    );
  }
}

/** @type {(change: Change, controls: Controls, turnTo: (side: string) => void) => void} */
export function fillChanges({ side, edits, others }, controls, turnTo) {
  const [sides, list] = [select("#sides"), select("#changes")];
  sides.hidden = list.hidden = false;
  for (const button of sides.querySelectorAll("button")) {
    button.setAttribute("aria-pressed", String(button.value === side));
    button.addEventListener("click", () => turnTo(button.value));
  }
  for (const [verb, indices] of grouped(edits.keys(), (index) => edits[index].verb)) {
    const noun = `${verb === "rerouted" ? "net" : "op"}${indices.length === 1 ? "" : "s"}`;
    list.append(html("h2", {}, [`${indices.length} ${noun} ${verb}`]));
    for (const index of indices) {
      const { name, before, after } = edits[index];
      const sites = verb === "moved" ? [before, after].map((it) => it[0] ?? "nowhere") : [...before, ...after];
      const gist = verb === "rerouted" ? `+${after.length} −${before.length}` : sites.join(" → ");
      list.append(choice(controls, { kind: "edit", index }, [html("code", {}, [name]), html("small", {}, [gist])]));
    }
  }
  for (const { heading, items } of others) {
    const lines = items.map((item) => html("p", {}, [item]));
    list.append(html("details", {}, [html("summary", {}, [heading]), ...lines]));
  }
  if (!list.hasChildNodes()) list.append(html("h2", {}, ["No difference"]));
}

/** @type {(model: Model, controls: Controls) => void} */
export function wireUpSearch(model, controls) {
  const [input, results] = [/** @type {HTMLInputElement} */ (select("#search input")), select("#results")];
  const update = () => {
    const found = input.value.trim() ? search(model, input.value.trim()) : null;
    const listed = (found ?? []).slice(0, MOST_RESULTS);
    const left = (found?.length ?? 0) - listed.length;
    results.replaceChildren(
      ...listed.map(({ kind, index, name }) =>
        choice(controls, { kind, index }, [html("code", {}, [name]), html("small", {}, [kind])]),
      ),
      ...(found?.length === 0 || left > 0 ? [html("p", {}, [left > 0 ? `and ${left} more` : "No such name"])] : []),
    );
  };
  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  // Where a click does not focus a button, the list would close before the click ends.
  results.addEventListener("pointerdown", (event) => event.preventDefault());
  results.addEventListener("click", () => results.replaceChildren());
  select("#search").addEventListener("keydown", (event) => {
    const stops = [input, ...results.querySelectorAll("button")];
    const at = stops.findIndex((stop) => stop === event.target);
    if (event.key === "Enter" && at === 0) stops[1]?.click();
    else if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Escape") stops[at]?.blur();
    else return;
    event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || !input.isConnected) return;
    event.preventDefault();
    input.select();
  });
}

/** It uses the drawing's own styles, and lists only what this page has. @param {Model} model */
export function fillLegend({ page, links, ops, nets, fused, buffered }) {
  /** @type {(style: string, d: string, label: string) => HTMLElement} */
  const key = (style, d, label) =>
    html("span", {}, [svg("svg", { viewBox: "0 0 20 12" }, [svg("path", { class: style, d })]), label]);
  const line = (/** @type {string} */ style, /** @type {string} */ label) => key(style, "M0 6h20", label);
  const patch = (/** @type {string} */ style, /** @type {string} */ label) => key(style, "M2 1.5h16v9H2z", label);
  /** @type {(label: string, keys: (HTMLElement | false)[]) => void} */
  const addRow = (label, keys) => {
    const present = keys.filter((it) => it !== false);
    if (present.length > 0) select("#legend").append(html("dt", {}, [label]), html("dd", {}, present));
  };
  const parts = page.fabric.parts.filter((part) => part.kind !== "stage");
  const styles = new Map(parts.map((it) => [it.title, `block ${it.kind}${it.isTemporal ? " temporal" : ""}`]));
  const loads = Array.from({ length: LOADS }, (_, index) => index + 1);
  const isKernel = ops.some((op) => op.class !== null);
  addRow("Graph", [
    ...["compute", "steer", "memory"].map((family) => isKernel && patch(`op ${family}`, family)),
    fused.length > 0 && patch("fused", "fused"),
    nets.some((net) => net.sinks.some((sink) => sink.isCarried)) && line("edge carried", "next iteration"),
  ]);
  addRow(
    "Blocks",
    [...styles].sort().map(([title, style]) => patch(style, title)),
  );
  addRow(
    "Units",
    Object.entries(SIGNS).map(
      ([ability, [sign, meaning] = ["", ""]]) =>
        parts.some((part) => part.abilities.includes(ability)) && html("span", {}, [html("b", {}, [sign]), meaning]),
    ),
  );
  addRow("Links", [
    line("wire idle", "untagged"),
    links.some((link) => link.type.tags > 0) && line("wire idle tagged", "tagged"),
    buffered.size > 0 && key("fifo", "M7 3h6v6H7z", "FIFO on"),
  ]);
  addRow("Faults", [page.outages.length > 0 && key("outage cross", "M6 2l8 8M14 2l-8 8", "out of order")]);
  addRow("Change", [
    page.change !== null && patch("highlight", "differs"),
    page.change !== null && line("ghost", page.change.side === "after" ? "as it was" : "as it will be"),
  ]);
  addRow(
    "Nets on a link",
    links.every((link) => link.users.length === 0)
      ? []
      : [
          ...loads.map((load) => line(`wire used load-${load}`, load < LOADS ? String(load) : `${load}+`)),
          page.status === "illegal" && line("wire used overfull", "too many"),
        ],
  );
}
