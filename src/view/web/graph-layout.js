// Where each op, loop and edge of the graph goes.
//
// Fused ops are stacked in one box. A loop is laid out by itself, and is then one box in the loop around it, so an
// edge has a leg in each loop that it leaves or enters.

import { BORDER, arrange } from "./layers.js";
import { shelve } from "./shelves.js";
import { clipped, greatest, xy } from "./support.js";

/** @import { Arc, Stop } from "./layers.js" */

export const OP_HEIGHT = 20;
const LETTER_WIDTH = 6.7;
const LONGEST_LABEL = 26;

/**
 * @typedef {object} Scope A loop, or the whole graph.
 * @property {Scope | null} parent
 * @property {number} place Its index among its parent's items.
 * @property {string} label
 * @property {(Scope | number[])[]} items Inner loops, and stacks of ops.
 * @property {(Arc & {fromInner?: Arc, toInner?: Arc})[]} arcs With the legs that they continue in inner loops.
 * @property {Point[]} corners
 * @property {Box} box
 */
/**
 * @typedef {object} GraphLayout
 * @property {Box} bounds
 * @property {Box[]} ops
 * @property {Box[]} stacks Those of fused ops.
 * @property {{box: Box, label: string}[]} loops
 * @property {Map<Sink, {path: string, tip: Point}>} edges
 */

/** @type {(op: Op) => string} */
export const labelOf = ({ name, does, class: kind }) =>
  clipped(kind === null && does && !name.includes(does) ? `${name} ${does}` : name, LONGEST_LABEL);

/** @type {(model: Model) => GraphLayout} */
export function layOutGraph(model) {
  /** @type {(parent: Scope | null, label: string) => Scope} */
  const newScope = (parent, label) => {
    const box = { x: 0, y: 0, width: 0, height: 0 };
    const scope = { parent, place: parent?.items.length ?? 0, label, items: [], arcs: [], corners: [], box };
    parent?.items.push(scope);
    return scope;
  };
  const root = newScope(null, "");
  /** @type {Scope[]} */
  const loops = [];
  for (const { parent, source, trips } of model.loops) {
    const label = `loop ${clipped(source ?? "", LONGEST_LABEL)}${trips === null ? "" : ` ×${trips}`}`;
    loops.push(newScope(loops[parent ?? -1] ?? root, label));
  }
  /** @type {{scope: Scope, place: number}[]} */
  const homes = [];
  for (const stack of stacksOf(model)) {
    const scope = loops[model.ops[stack[0]].loop ?? -1] ?? root;
    const home = { scope, place: scope.items.push(stack) - 1 };
    stack.forEach((op) => (homes[op] = home));
  }
  const legs = model.nets.flatMap(({ source, sinks }, net) => {
    const isInsideUnit = (/** @type {Sink} */ { op, path }) =>
      op !== source && homes[op] === homes[source] && path.length === 0;
    const drawn = sinks.filter((sink) => !isInsideUnit(sink));
    return drawn.map((sink) => ({ sink, arcs: addLegs(net, sink.isCarried, homes[source], homes[sink.op]) }));
  });
  [...loops.toReversed(), root].forEach((scope) => measure(model, scope));

  const labelled = loops.map(({ box, label }) => ({ box, label }));
  /** @type {GraphLayout} */
  const layout = { bounds: root.box, ops: [], stacks: [], loops: labelled, edges: new Map() };
  [root, ...loops].forEach((scope) => position(model, scope, layout));
  for (const { sink, arcs } of legs) {
    const stops = arcs.flatMap((arc) => arc.stops);
    layout.edges.set(sink, { path: pathThrough(stops), tip: stops[stops.length - 1] });
  }
  return layout;
}

/**
 * Each op is in one stack, below those that feed it, even if an illegal mapping fuses it twice.
 * @type {(model: Model) => number[][]}
 */
function stacksOf({ ops, nets, fused }) {
  const [groups, taken] = [new Map(fused.flatMap((group) => group.map((op) => [op, group]))), new Set()];
  const stacks = [...ops.keys()].map((first) => {
    const stack = (groups.get(first) ?? [first]).filter((op) => !taken.has(op));
    stack.forEach((op) => taken.add(op));
    const feeds = (/** @type {number} */ a, /** @type {number} */ b) =>
      Number(nets.some(({ source, sinks }) => source === a && sinks.some((it) => it.op === b && !it.isCarried)));
    return stack.sort((a, b) => feeds(b, a) - feeds(a, b));
  });
  return stacks.filter((stack) => stack.length > 0);
}

/**
 * An edge leaves loops by their bottoms until it is in one with its target, then enters loops by their tops.
 * @param {number} net
 * @param {boolean} isCarried
 * @param {{scope: Scope, place: number}} from
 * @param {{scope: Scope, place: number}} to
 */
function addLegs(net, isCarried, from, to) {
  /** @type {(scope: Scope | null) => number} */
  const depth = (scope) => (scope ? 1 + depth(scope.parent) : 0);
  /** @type {Arc[][]} */
  const [leaving, entering] = [[], []];
  /** @type {(scope: Scope, start: number, end: number) => Arc} */
  const add = (scope, start, end) => {
    const [fromInner, toInner] = [
      start === BORDER ? undefined : leaving.at(-1),
      end === BORDER ? undefined : entering[0],
    ];
    const arc = { net, from: start, to: end, isCarried, stops: [], fromInner, toInner };
    scope.arcs.push(arc);
    return arc;
  };
  const outer = (/** @type {Scope} */ { parent, place }) => ({ scope: /** @type {Scope} */ (parent), place });
  while (from.scope !== to.scope) {
    if (depth(from.scope) >= depth(to.scope)) {
      leaving.push(add(from.scope, from.place, BORDER));
      from = outer(from.scope);
    } else {
      entering.unshift(add(to.scope, BORDER, to.place));
      to = outer(to.scope);
    }
  }
  return [...leaving, add(from.scope, from.place, to.place), ...entering];
}

/** @type {(model: Model, stack: number[]) => Size} */
const stackSize = ({ ops }, stack) => ({
  width:
    greatest(
      stack.map((op) => labelOf(ops[op]).length),
      3,
    ) *
      LETTER_WIDTH +
    14,
  height: stack.length * OP_HEIGHT,
});

/** Lays out a scope whose inner loops are done. @type {(model: Model, scope: Scope) => void} */
function measure(model, scope) {
  const sizes = scope.items.map((item) => (Array.isArray(item) ? stackSize(model, item) : item.box));
  for (const arc of scope.arcs) {
    if (arc.fromInner) arc.fromOffset = Number(arc.fromInner.stops.at(-1)?.x) - sizes[arc.from].width / 2;
    if (arc.toInner) arc.toOffset = arc.toInner.stops[0].x - sizes[arc.to].width / 2;
  }
  const { width, height, corners } = (scope.parent ? arrange : shelve)(sizes, scope.arcs);
  scope.corners = corners;
  Object.assign(scope.box, { width: Math.max(width, scope.label.length * 6 + 16), height });
}

/**
 * Moves a scope's contents to where its own box has gone.
 * @type {(model: Model, scope: Scope, layout: GraphLayout) => void}
 */
function position(model, { items, corners, arcs, box }, layout) {
  for (const point of [...corners, ...arcs.flatMap((arc) => arc.stops)]) {
    point.x += box.x;
    point.y += box.y;
  }
  items.forEach((item, place) => {
    const { x, y } = corners[place];
    if (Array.isArray(item)) {
      const { width, height } = stackSize(model, item);
      item.forEach((op, row) => (layout.ops[op] = { x, y: y + row * OP_HEIGHT, width, height: OP_HEIGHT }));
      if (item.length > 1) layout.stacks.push({ x, y, width, height });
    } else {
      Object.assign(item.box, { x, y });
    }
  });
}

/** @type {(stops: Stop[]) => string} */
function pathThrough(stops) {
  const steps = stops.slice(1).map((to, index) => {
    const from = stops[index];
    if (Math.abs(from.x - to.x) < 0.1) return `L${xy(to)}`;
    const y = to.turn ? to.y + to.turn * 15 : (from.y + to.y) / 2;
    return `C${xy({ x: from.x, y })} ${xy({ x: to.x, y })} ${xy(to)}`;
  });
  return `M${xy(stops[0])}${steps.join("")}`;
}
