// The points that have no result, grouped by their reasons.

import { grouped, html, select } from "../web/support.js";
import { spaced } from "./words.js";

const LISTED = 40;
const MEANINGS = new Map([
  ["infeasible", "Proved impossible."],
  ["incomplete", "Nothing is claimed. `--retry thorough` searches again where the front could be reached."],
  ["dominated", "No mapping could put them on the front, so none was made."],
  ["over_limit", "No mapping could meet the plan's limits."],
  ["invalid", "Their parameters describe no fabric."],
  ["failed", "A check failed."],
  ["crashed", "The next run tries them again."],
]);

/** @type {(results: SweepResults, choose: Choose) => void} */
export function showFailures({ points }, choose) {
  // Reasons that differ only in their numbers are one.
  const groups = grouped(
    points.filter((it) => it.reason !== null),
    (it) => `${it.outcome} ${it.reason?.replace(/\b[\d.]+\b/g, "")}`,
  );
  const paragraphs = [...groups.values()]
    .sort((a, b) => b.length - a.length)
    .map((group) => {
      const buttons = group.slice(0, LISTED).map((point) => {
        const button = html("button", {}, [String(point.point)]);
        button.addEventListener("click", () => (choose(point), select("header").scrollIntoView()));
        return button;
      });
      const [{ outcome, reason }, rest] = [group[0], group.length > LISTED ? `and ${group.length - LISTED} more` : ""];
      return html("p", {}, [
        html("strong", {}, [`${group.length} ${spaced(outcome)}`]),
        `${group.length > 1 ? ", such as" : ":"} ${reason}`,
        html("small", {}, [`${MEANINGS.get(outcome) ?? ""} Points: `, ...buttons, rest]),
      ]);
    });
  select("#failures").append(...paragraphs);
  select("#failures").hidden = paragraphs.length === 0;
}
