// The line of each link. Lanes between switches keep to the right, as traffic does.

import { LANE_PITCH } from "./floorplan.js";
import { boundsOf, centre, entry, grouped, xy } from "./support.js";

/** @import { Floorplan } from "./floorplan.js" */

/** @typedef {Point[]} Stroke The two ends of a line, or the four points of a Bézier curve. */
/** @typedef {{link: number, strokes: Stroke[], bounds: Box, isTrunk: boolean}} Wire A trunk stands for its bundle. */

/** How far a link that wraps around sticks out of the array. */
const STUB = 26;
const SAMPLES = 12;

/** By link. A crosspoint has none. @type {(model: Model, plan: Floorplan) => Map<number, Wire>} */
export function wiresOf(model, plan) {
  const { links, blocks } = model;
  /** @type {Map<number, Wire>} */
  const wires = new Map();
  /** @type {(link: number, strokes: Stroke[], isTrunk: boolean) => void} */
  const add = (link, strokes, isTrunk) => {
    wires.set(link, { link, strokes, isTrunk, bounds: /** @type {Box} */ (boundsOf(strokes.flat())) });
  };
  const isSwitch = (/** @type {number} */ block) => model.part(block).kind === "switch";
  const byEnds = grouped(links.keys(), (link) => isSwitch(links[link].from) && isSwitch(links[link].to));
  const lanes = (byEnds.get(true) ?? []).filter((link) => links[link].type.role !== "inner");
  for (const bundle of grouped(lanes, (link) => links[link].from * blocks.length + links[link].to).values()) {
    const { from, to } = links[bundle[0]];
    const isLocal = plan.tileOf[from] === plan.tileOf[to];
    const side = Math.min(plan.boxes[from].width, plan.boxes[to].width);
    const pitch = Math.min(isLocal ? LANE_PITCH * 0.6 : LANE_PITCH, side / 2 / bundle.length);
    bundle.forEach((link, lane) =>
      add(link, laneStrokes(plan, from, to, (lane + 0.5) * pitch), !isLocal && lane === 0),
    );
  }
  for (const [link, [from, to]] of terminals(model, plan, byEnds.get(false) ?? [])) {
    const isTrunk = plan.tileOf[links[link].from] !== plan.tileOf[links[link].to];
    add(link, [[from.at, from.towards, to.towards, to.at]], isTrunk);
  }
  return wires;
}

/** @type {(point: Point, direction: Point, distance: number) => Point} */
const moved = (point, { x, y }, distance) => ({ x: point.x + x * distance, y: point.y + y * distance });

/** Where a ray from inside a box leaves it. @type {(box: Box, start: Point, direction: Point) => Point} */
function exit({ x, y, width, height }, start, direction) {
  /** @type {(from: number, step: number, low: number, size: number) => number} */
  const reach = (from, step, low, size) =>
    Math.abs(step) < 1e-9 ? Infinity : (low + (step > 0 ? size : 0) - from) / step;
  const distance = Math.min(reach(start.x, direction.x, x, width), reach(start.y, direction.y, y, height));
  return moved(start, direction, distance);
}

/** @type {(plan: Floorplan, from: number, to: number, offset: number) => Stroke[]} */
function laneStrokes({ boxes, tileOf, columns, rows, bounds }, from, to, offset) {
  const [a, b] = [boxes[from], boxes[to]];
  if (from === to) {
    const [start, end] = [
      { x: a.x, y: a.y + offset + 2 },
      { x: a.x + offset + 2, y: a.y },
    ];
    const reach = 8 + 2 * offset;
    return [[start, { x: a.x - reach, y: start.y - reach / 3 }, { x: end.x - reach / 3, y: a.y - reach }, end]];
  }
  const [across, down] = [
    Math.abs(tileOf[to].column - tileOf[from].column),
    Math.abs(tileOf[to].row - tileOf[from].row),
  ];
  const skips = across * down === 0 && across + down > 1;
  const wraps = skips && across + down > 2 && (across === columns - 1 || down === rows - 1);
  const [dx, dy] = [centre(b).x - centre(a).x, centre(b).y - centre(a).y];
  const length = Math.hypot(dx, dy) * (wraps ? -1 : 1);
  const [ahead, behind] = [
    { x: dx / length, y: dy / length },
    { x: -dx / length, y: -dy / length },
  ];
  const right = { x: -ahead.y, y: ahead.x };
  const [inA, inB] = [moved(centre(a), right, offset), moved(centre(b), right, offset)];
  if (wraps) {
    const leaving = [exit(a, inA, ahead), moved(exit(bounds, inA, ahead), ahead, STUB)];
    return [leaving, [moved(exit(bounds, inB, behind), behind, STUB), exit(b, inB, behind)]];
  }
  if (!skips) return [[exit(a, inA, ahead), exit(b, inB, behind)]];
  // It bows out around the switches that it skips.
  const bow = a.width * 0.7 + offset;
  const [start, end] = [moved(inA, right, a.width / 2 - offset), moved(inB, right, b.width / 2 - offset)];
  const [first, last] = [moved(start, ahead, a.width / 2 - offset), moved(end, behind, b.width / 2 - offset)];
  const bulge = [moved(first, ahead, length / 4), moved(last, behind, length / 4)].map((it) => moved(it, right, bow));
  return [[first, ...bulge, last]];
}

/**
 * Where links that have a card at an end set out and arrive, and in which directions.
 * @type {(model: Model, plan: Floorplan, some: number[]) => Map<number, {at: Point, towards: Point}[]>}
 */
function terminals({ links, part }, { boxes, tileOf }, some) {
  /** @type {Map<number, {at: Point, towards: Point}[]>} */
  const result = new Map();
  const ends = some.flatMap((link) => {
    const { from, to } = links[link];
    return [from, to].map((block, end) => {
      const other = end === 0 ? to : from;
      const isRight = boxes[other].x >= boxes[block].x;
      return { link, end, block, other, isRight };
    });
  });
  for (const edge of grouped(ends, ({ block, isRight }) => 2 * block + Number(isRight)).values()) {
    const { block, isRight } = edge[0];
    const { x, y, width, height } = boxes[block];
    edge.sort((a, b) => boxes[a.other].y - boxes[b.other].y || b.end - a.end);
    edge.forEach(({ link, end, other }, place) => {
      const [share, terminal] = [(place + 0.5) / edge.length, entry(result, link, () => [])];
      if (part(block).kind === "switch" && tileOf[block] === tileOf[other]) {
        // They fan out of the corner that faces the cards.
        const at = { x: x + width - 5 * Math.max(0, 2 * share - 1), y: y + height - 5 * Math.max(0, 1 - 2 * share) };
        const [across, down] = [boxes[other].x - at.x, centre(boxes[other]).y - at.y];
        terminal[end] = { at, towards: { x: at.x + across * 0.2, y: at.y + down * 0.8 } };
      } else {
        const at = { x: isRight ? x + width : x, y: y + 1 + (height - 2) * share };
        const reach = tileOf[block] === tileOf[other] ? 14 : 40;
        terminal[end] = { at, towards: { x: at.x + (isRight ? reach : -reach), y: at.y } };
      }
    });
  }
  return result;
}

/** @type {(wire: Wire) => string} */
export const wirePath = ({ strokes }) =>
  strokes.map(([start, ...rest]) => `M${xy(start)}${rest.length > 1 ? "C" : "L"}${rest.map(xy).join(" ")}`).join("");

/** The point that is a share of the way along. @type {(stroke: Stroke, share: number) => Point} */
export function pointAlong(stroke, share) {
  if (stroke.length === 1) return stroke[0];
  const nearer = stroke.slice(1).map((to, index) => {
    const from = stroke[index];
    return moved(from, { x: to.x - from.x, y: to.y - from.y }, share);
  });
  return pointAlong(nearer, share);
}

/** @type {(wire: Wire, point: Point) => number} */
export function distanceTo({ strokes }, { x, y }) {
  let least = Infinity;
  for (const stroke of strokes) {
    const pieces = stroke.length === 2 ? 1 : SAMPLES;
    for (let piece = 0; piece < pieces; piece++) {
      const [a, b] = [pointAlong(stroke, piece / pieces), pointAlong(stroke, (piece + 1) / pieces)];
      const [dx, dy] = [b.x - a.x, b.y - a.y];
      const share = Math.min(1, Math.max(0, ((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy || 1)));
      least = Math.min(least, Math.hypot(a.x + share * dx - x, a.y + share * dy - y));
    }
  }
  return least;
}
