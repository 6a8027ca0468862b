// The report of a sweep: its summary, and what joins its parts.

import { grouped, select } from "../web/support.js";
import { showFailures } from "./failures.js";
import { startPlot } from "./plot.js";
import { fact, showPoint } from "./point.js";
import { startTable } from "./table.js";
import { numeral, spaced } from "./words.js";

/** @type {(results: SweepResults) => void} */
function summarise({ plan, search, space, cost_table, kernels, points }) {
  select("h1").textContent = plan;
  document.title = `${plan} · Loom`;
  const count = (/** @type {(point: DesignPoint) => boolean} */ holds) => numeral(points.filter(holds).length);
  const outcomes = [...grouped(points, (point) => point.outcome)].sort((a, b) => b[1].length - a[1].length);
  select("#facts").append(
    fact("search", search),
    fact("points", numeral(points.length) + (space > points.length ? ` of ${numeral(space)}` : "")),
    fact("kernels", numeral(kernels.length)),
    fact(
      "on the front",
      count((point) => point.pareto),
    ),
    ...outcomes.map(([outcome, all]) => fact(spaced(outcome), numeral(all.length))),
    ...(points.some((it) => it.could_reach_front)
      ? [
          fact(
            "could reach the front",
            count((it) => it.could_reach_front),
          ),
        ]
      : []),
  );
  select("footer").append(
    "≈ is an estimate, and ≥ or ≤ a bound. Other figures are simulated or counted. ",
    `Area, clock and energy come from: ${cost_table}`,
  );
}

/** @type {(results: SweepResults) => void} */
function start(results) {
  /** @type {Choose} */
  const choose = (point) => {
    showPoint(results, point);
    markers.forEach((mark) => mark(point));
  };
  summarise(results);
  const markers = [startPlot(results, choose), startTable(results, choose)];
  showFailures(results, choose);
  const front = results.points.filter((point) => point.pareto);
  choose(front[Math.floor(front.length / 2)] ?? results.points[0]);
}

start(JSON.parse(select("#data").textContent ?? ""));
