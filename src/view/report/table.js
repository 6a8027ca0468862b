// The table of points, which sorts by any column.

import { html, select } from "../web/support.js";
import { heading, signed, spaced, standing } from "./words.js";

const PAGE = 300;

/**
 * @typedef {object} Column
 * @property {string} label
 * @property {boolean} [isWords]
 * @property {(point: DesignPoint) => string | number | undefined} key what it sorts by
 * @property {(point: DesignPoint) => string} [text] what it shows, if not its key
 * @property {(point: DesignPoint) => string | undefined} [note]
 */

/** @type {(results: SweepResults) => Column[]} */
function columnsOf({ axes, metrics }) {
  const why = (/** @type {DesignPoint} */ point) => point.reason ?? point.limit ?? undefined;
  /** @type {(metric: Metric) => Column} */
  const ofMetric = (metric) => ({
    label: heading(metric),
    key: ({ figures }) => (figures[metric.name]?.basis === "bounded" ? undefined : figures[metric.name]?.value),
    text: ({ figures }) => signed(metric, figures[metric.name]),
    note: ({ figures }) => figures[metric.name]?.basis,
  });
  return [
    { label: "point", key: ({ point }) => point },
    ...axes.map(({ name }, at) => ({ label: name, key: (/** @type {DesignPoint} */ point) => point.axes[at] })),
    ...metrics.map(ofMetric),
    { label: "outcome", isWords: true, key: standing },
    { label: "limit or reason", isWords: true, key: why, note: why },
  ];
}

/**
 * What has no key comes last either way.
 * @type {(column: Column, sign: number) => (a: DesignPoint, b: DesignPoint) => number}
 */
const order = (column, sign) => (a, b) => {
  const [first, second] = [column.key(a), column.key(b)];
  if (first === undefined || second === undefined) return Number(first === undefined) - Number(second === undefined);
  return sign * (Number(first > second) - Number(first < second));
};

/** Gives the function that shows which point is chosen. @type {(results: SweepResults, choose: Choose) => Choose} */
export function startTable(results, choose) {
  const [columns, filter] = [columnsOf(results), /** @type {HTMLSelectElement} */ (select("#filter"))];
  const outcomes = [...new Set(results.points.map((point) => point.outcome))];
  filter.append(...["all", "the_front", ...outcomes].map((value) => html("option", { value }, [spaced(value)])));
  const first = results.axes.length + 1 + results.metrics.findIndex((it) => it.name === results.objectives[0]);
  const state = { column: first, sign: 1, rows: PAGE, chosen: 0 };

  /** @type {(point: DesignPoint) => HTMLElement} */
  const rowOf = (point) => {
    const cell = (/** @type {Column} */ it) =>
      html("td", { class: it.isWords ? "words" : "", title: it.note?.(point) ?? "" }, [
        it.text?.(point) ?? String(it.key(point) ?? ""),
      ]);
    const attributes = { class: point.pareto ? "pareto" : "", tabindex: 0, "data-point": point.point };
    const row = html("tr", { ...attributes, "aria-selected": String(point.point === state.chosen) }, columns.map(cell));
    row.addEventListener("click", () => choose(point));
    row.addEventListener("keydown", (event) => event.key === "Enter" && choose(point));
    return row;
  };
  const headings = columns.map(({ label, isWords }, at) => {
    const button = html("button", {}, [label]);
    button.addEventListener("click", () => {
      [state.column, state.sign] = [at, state.column === at ? -state.sign : 1];
      fill();
    });
    return html("th", { class: isWords ? "words" : "" }, [button]);
  });
  function fill() {
    const isShown = (/** @type {DesignPoint} */ it) =>
      ["all", it.outcome, it.pareto && "the_front"].includes(filter.value);
    const points = results.points.filter(isShown).sort(order(columns[state.column], state.sign));
    select("#points tbody").replaceChildren(...points.slice(0, state.rows).map(rowOf));
    select("#shown").textContent = `${Math.min(state.rows, points.length)} of ${points.length}`;
    select("#more").hidden = points.length <= state.rows;
    headings.forEach((it, at) =>
      it.setAttribute("aria-sort", at !== state.column ? "none" : state.sign > 0 ? "ascending" : "descending"),
    );
  }
  select("#points thead").append(html("tr", {}, headings));
  filter.addEventListener("change", fill);
  select("#more").addEventListener("click", () => ((state.rows *= 2), fill()));
  fill();
  return ({ point }) => {
    select(`#points [data-point="${state.chosen}"]`)?.setAttribute("aria-selected", "false");
    select(`#points [data-point="${point}"]`)?.setAttribute("aria-selected", "true");
    state.chosen = point;
  };
}
