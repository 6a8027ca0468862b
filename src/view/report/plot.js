// The Pareto plot.

import { html, select, svg } from "../web/support.js";
import { scaleOf } from "./scales.js";
import { coordinates, heading, numeral, signed, standing } from "./words.js";

const FRAME = { width: 960, height: 520, left: 84, right: 936, top: 12, bottom: 462 };
const HUES = 6;

/** @typedef {import("./scales.js").Scale} Scale */
/** @typedef {{ metric: Metric, scale: Scale }} Direction */

/** @type {(id: string) => HTMLInputElement} */
const control = (id) => /** @type {HTMLInputElement} */ (select(`#${id}`));

/** @type {(results: SweepResults, x: Direction, y: Direction) => SVGElement[]} */
function frameOf({ limits }, x, y) {
  const { left, right, top, bottom, height } = FRAME;
  /** @type {(kind: string, value: number) => SVGElement} */
  const upright = (kind, value) => svg("path", { class: kind, d: `M${x.scale.at(value)} ${top}V${bottom}` });
  /** @type {(kind: string, value: number) => SVGElement} */
  const level = (kind, value) => svg("path", { class: kind, d: `M${left} ${y.scale.at(value)}H${right}` });
  /** @type {(direction: Direction) => number[]} */
  const limitOf = ({ metric, scale }) => [limits[metric.name] ?? NaN].filter(scale.holds);
  const middle = { "text-anchor": "middle" };
  return [
    ...x.scale.ticks.flatMap((it) => [
      upright("grid", it),
      svg("text", { ...middle, x: x.scale.at(it), y: bottom + 28 }, [numeral(it)]),
    ]),
    ...y.scale.ticks.flatMap((it) => [
      level("grid", it),
      svg("text", { "text-anchor": "end", x: left - 8, y: y.scale.at(it) + 4 }, [numeral(it)]),
    ]),
    ...limitOf(x).map((it) => upright("limit", it)),
    ...limitOf(y).map((it) => level("limit", it)),
    svg("text", { ...middle, x: (left + right) / 2, y: height - 8 }, [heading(x.metric)]),
    svg("text", { ...middle, transform: `translate(16 ${(top + bottom) / 2}) rotate(-90)` }, [heading(y.metric)]),
  ];
}

/**
 * The edge of what the front dominates, if these are the objectives.
 * @type {(results: SweepResults, x: Direction, y: Direction) => SVGElement[]}
 */
function stairsOf({ objectives, points }, x, y) {
  if (
    [x, y]
      .map((it) => it.metric.name)
      .sort()
      .join() !== objectives.toSorted().join()
  )
    return [];
  const place = (/** @type {DesignPoint} */ point) =>
    [x, y].map((it) => it.scale.at(point.figures[it.metric.name]?.value ?? 0));
  const steps = points.filter((point) => point.pareto).map(place);
  steps.sort((a, b) => (x.metric.maximised ? b[0] - a[0] : a[0] - b[0]));
  const path = steps.map(([across, up], at) => (at === 0 ? `M${across} ${up}` : `H${across}V${up}`));
  return [svg("path", { class: "stairs", d: path.join("") })];
}

/**
 * A point with no figure for y is a tick under the axis.
 * @type {(point: DesignPoint, x: number, y: number | null, hue: number) => SVGElement}
 */
function markOf({ point, pareto, outcome }, x, y, hue) {
  if (y === null)
    return svg("rect", { class: "mark rug", "data-point": point, x: x - 1, y: FRAME.bottom + 2, width: 2, height: 11 });
  const kind = pareto ? "pareto" : outcome === "ok" ? "" : "open";
  return svg("circle", { class: `mark hue${hue} ${kind}`, "data-point": point, cx: x, cy: y, r: pareto ? 5.5 : 4 });
}

/**
 * An axis with more values than there are hues shares each among neighbours.
 * @type {(axis: SweepResults["axes"][0] | undefined) => (string | number)[][]}
 */
function bandsOf(axis) {
  const values = axis?.values.toSorted((a, b) => (typeof a === "number" ? a - Number(b) : 0)) ?? [];
  const size = Math.ceil(values.length / HUES);
  return Array.from({ length: values.length && Math.ceil(values.length / size) }, (_, at) =>
    values.slice(at * size, (at + 1) * size),
  );
}

/** @type {(results: SweepResults) => void} */
function draw(results) {
  const metrics = ["x", "y"].map((id) => results.metrics[Number(control(id).value)]);
  /** @type {(point: DesignPoint, metric: Metric) => number[]} */
  const valueOf = (point, { name }) => {
    const figure = point.figures[name];
    return figure && (figure.basis !== "bounded" || control("bounds").checked) ? [figure.value] : [];
  };
  const front = results.points.filter((point) => point.pareto);
  const framed = control("zoom").checked && front.length > 0 ? front : results.points;
  const [x, y] = metrics.map((metric, at) => {
    const values = framed.flatMap((point) => valueOf(point, metric));
    return {
      metric,
      scale: scaleOf(values, at === 0 ? [FRAME.left, FRAME.right] : [FRAME.bottom, FRAME.top], control("log").checked),
    };
  });
  const axis = Number(control("colour").value);
  const bands = bandsOf(results.axes[axis]);
  const marks = [...results.points.filter((point) => !point.pareto), ...front].flatMap((point) => {
    const [[across], [up]] = metrics.map((metric) => valueOf(point, metric));
    if (!x.scale.holds(across) || (up !== undefined && !y.scale.holds(up))) return [];
    const hue = Math.max(
      0,
      bands.findIndex((band) => band.includes(point.axes[axis])),
    );
    return [markOf(point, x.scale.at(across), up === undefined ? null : y.scale.at(up), hue)];
  });
  const attributes = {
    viewBox: `0 0 ${FRAME.width} ${FRAME.height}`,
    role: "img",
    "aria-label": "The points, by two metrics",
  };
  const halo = svg("circle", { class: "halo", r: 10 });
  select("#canvas").replaceChildren(
    svg("svg", attributes, [...frameOf(results, x, y), ...stairsOf(results, x, y), ...marks, halo]),
  );

  const words = (/** @type {(string | number)[]} */ band) =>
    band.length > 1 ? `${band[0]} to ${band.at(-1)}` : band[0];
  const key = bands.map((band, hue) =>
    html("span", { class: `hue${hue}` }, [`● ${results.axes[axis].name} ${words(band)}`]),
  );
  const notes = {
    pareto: "ringed: on the front",
    open: "hollow: a bound, or a result that misses a limit",
    rug: "ticks: no result",
  };
  const shown = Object.entries(notes).filter(([kind]) => select(`#canvas .${kind}`));
  select("#legend").replaceChildren(...key, ...shown.map(([, note]) => html("span", {}, [note])));
}

/** Gives the function that shows which point is chosen. @type {(results: SweepResults, choose: Choose) => Choose} */
export function startPlot(results, choose) {
  const { metrics, objectives, axes, points } = results;
  const [first, second] = [...new Set([...objectives, ...metrics.map((it) => it.name)])].map((name) =>
    metrics.findIndex((it) => it.name === name),
  );
  /** @type {(id: string, labels: string[], value: number) => void} */
  const offer = (id, labels, value) => {
    control(id).append(...labels.map((label, at) => html("option", { value: at }, [label])));
    control(id).value = String(value);
  };
  offer("x", metrics.map(heading), first);
  offer("y", metrics.map(heading), second);
  offer("colour", [...axes.map((axis) => axis.name), "none"], 0);

  let chosen = 0;
  const ring = () => {
    const mark = select(`#canvas circle[data-point="${chosen}"]`);
    for (const name of ["cx", "cy"]) select(".halo").setAttribute(name, mark?.getAttribute(name) ?? "-99");
  };
  select("#plot nav").addEventListener("change", () => (draw(results), ring()));
  /** @type {(event: Event) => DesignPoint | undefined} */
  const pointAt = (event) => points[Number(/** @type {Element} */ (event.target).getAttribute("data-point")) - 1];
  select("#canvas").addEventListener("click", (event) => [pointAt(event) ?? []].flat().forEach((it) => choose(it)));
  for (const kind of /** @type {const} */ (["pointermove", "pointerleave"])) {
    select("#canvas").addEventListener(kind, (event) => {
      const [point, tip, box] = [pointAt(event), select("#tip"), select("#plot").getBoundingClientRect()];
      tip.hidden = !point;
      if (!point) return;
      const figures = metrics
        .filter((it) => point.figures[it.name])
        .map((it) => `${heading(it)} ${signed(it, point.figures[it.name])}`);
      tip.textContent = [`Point ${point.point}: ${standing(point)}`, coordinates(results, point), ...figures].join(
        "\n",
      );
      tip.style.left = `${Math.min(event.clientX - box.left + 14, box.width - 350)}px`;
      tip.style.top = `${event.clientY - box.top + 14}px`;
    });
  }
  draw(results);
  return (point) => ((chosen = point.point), ring());
}
