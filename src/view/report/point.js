// One point in detail: its figures, what limits it, and each kernel on it.

import { html, select, sum, svg } from "../web/support.js";
import { coordinates, heading, numeral, spaced, standing } from "./words.js";

/** @type {(label: string, value: string, basis?: string) => HTMLElement} */
export const fact = (label, value, basis) =>
  html("div", {}, [html("dt", {}, [label]), html("dd", {}, [value]), ...(basis ? [html("small", {}, [basis])] : [])]);

/** @type {(areas: Record<string, number>) => Element[]} */
function sharesOf(areas) {
  const total = sum(Object.values(areas)) || 1;
  const shares = Object.entries(areas).map(([kind, area]) => ({ kind, share: (100 * area) / total }));
  const bar = shares.map(({ share }, at) => {
    const before = sum(shares.slice(0, at).map((it) => it.share));
    return svg("rect", {
      class: `hue${at}`,
      fill: "currentColor",
      x: `${before}%`,
      width: `${share}%`,
      height: "100%",
    });
  });
  const key = shares.map(({ kind, share }, at) =>
    html("span", { class: `hue${at}` }, [`${kind.replace("pes", "PEs")} ${share.toFixed(0)}%`]),
  );
  return [html("h3", {}, ["Area"]), svg("svg", { "aria-hidden": "true" }, bar), html("p", { class: "shares" }, key)];
}

/** @type {(figures: NonNullable<DesignPoint["synthesised"]>) => HTMLElement[]} */
const synthesisOf = ({ area, clock_mhz, power }) => [
  html("h3", {}, ["Its logic, without black boxes"]),
  html("dl", {}, [
    fact("area (mm²)", numeral(area), "synthesised"),
    fact("clock (MHz)", numeral(clock_mhz), "synthesised"),
    fact("power (mW)", numeral(power), "synthesised"),
  ]),
];

/** @type {(results: SweepResults, point: DesignPoint) => HTMLElement} */
function kernelsOf(results, point) {
  /** @type {(tag: string, cells: string[], title?: string) => HTMLElement} */
  const row = (tag, cells, title = "") =>
    html(
      "tr",
      { title },
      cells.map((cell, at) => html(tag, { class: at % 5 === 0 ? "words" : "" }, [cell])),
    );
  const rows = point.kernels.map(({ outcome, reason, cycles, cycles_bound, ii, ii_bound, limit, explanation }, at) => {
    const { name, weight } = results.kernels[at];
    const figures = [
      (cycles?.basis === "estimated" ? "≈ " : "") + numeral(cycles?.value),
      ...[cycles_bound, ii, ii_bound].map(numeral),
    ];
    return row(
      "td",
      [weight === 1 ? name : `${name} ×${weight}`, ...figures, limit ?? spaced(outcome)],
      reason ?? explanation ?? "",
    );
  });
  return html("table", {}, [row("th", ["kernel", "cycles", "bound", "est. II", "bound", "limit"]), ...rows]);
}

/** @type {(results: SweepResults, point: DesignPoint) => void} */
export function showPoint(results, point) {
  const { figures, clock_mhz, area_by_kind, synthesised, folder } = point;
  const facts = results.metrics.flatMap((it) => {
    const figure = figures[it.name];
    return figure ? [fact(heading(it), numeral(figure.value), figure.basis)] : [];
  });
  /** @type {(title: string, text: string | null) => HTMLElement[]} */
  const paragraph = (title, text) => (text ? [html("h3", {}, [title]), html("p", {}, [text])] : []);
  select("#details").replaceChildren(
    html("h2", {}, [`Point ${point.point}: ${standing(point)}`]),
    html("p", {}, [coordinates(results, point), html("br"), html("code", {}, [point.hardware ?? ""])]),
    html("dl", {}, [...facts, ...(clock_mhz ? [fact("clock (MHz)", numeral(clock_mhz), "estimated")] : [])]),
    ...(synthesised ? synthesisOf(synthesised) : []),
    ...paragraph("Why it has no result", point.reason),
    ...paragraph("What limits it", point.limit),
    ...(area_by_kind ? sharesOf(area_by_kind) : []),
    kernelsOf(results, point),
    ...(folder
      ? [html("p", {}, ["Its fabric and mappings are in ", html("a", { href: `${folder}/` }, [`${folder}/`])])]
      : []),
  );
}
