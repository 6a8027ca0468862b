// Figures and names, as the report prints them.

const BASIS_MARKS = { bounded: "≥ ", estimated: "≈ ", simulated: "", counted: "", synthesised: "" };

/** @type {(name: string) => string} */
export const spaced = (name) => name.replaceAll("_", " ");

/** Whole numbers in full, and others to four digits. @type {(value: number | null | undefined) => string} */
export const numeral = (value) =>
  value?.toLocaleString(
    "en",
    Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 },
  ) ?? "";

/** @type {(metric: Metric) => string} */
export const heading = ({ name, unit }) => spaced(name) + (unit ? ` (${unit})` : "");

/** With the sign of its basis. @type {(metric: Metric, figure: Figure | undefined) => string} */
export const signed = (metric, figure) =>
  figure
    ? (figure.basis === "bounded" && metric.maximised ? "≤ " : BASIS_MARKS[figure.basis]) + numeral(figure.value)
    : "";

/** @type {(results: SweepResults, point: DesignPoint) => string} */
export const coordinates = (results, point) =>
  results.axes.map(({ name }, at) => `${name} ${point.axes[at]}`).join(", ");

/** @type {(point: DesignPoint) => string} */
export const standing = ({ outcome, pareto, could_reach_front }) =>
  pareto ? "on the front" : spaced(outcome) + (could_reach_front ? ", could reach the front" : "");
