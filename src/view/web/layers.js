// A layered drawing of boxes and arcs, top to bottom, after Sugiyama.
//
// Boxes get layers by longest path, with the arcs that close cycles left out. An arc passes each layer on its way by
// a thin vertex, which all arcs of its net share.

import { settle, straighten } from "./spacing.js";
import { clamp, entry, greatest, grouped, sum } from "./support.js";

/** @import { Vertex } from "./spacing.js" */

/** As a source, the top edge of the drawing. As a target, the bottom edge. */
export const BORDER = -1;
const SIDE_MARGIN = 12;
const LAYER_GAP = 22;

/**
 * @typedef {object} Arc
 * @property {number} net
 * @property {number} from
 * @property {number} to
 * @property {boolean} isCarried
 * @property {number} [fromOffset] From the middle of the box, where that is not free to choose.
 * @property {number} [toOffset]
 * @property {Stop[]} stops The result.
 */
/** @typedef {{top: number, bottom: number}} Band The extent of a layer. */
/** @typedef {Point & {turn?: number}} Stop A turn is reached by a U, below (1) or above (-1). */

/** @type {(sizes: Size[], arcs: Arc[]) => Size & {corners: Point[]}} */
export function arrange(sizes, arcs) {
  const ranks = rank(sizes.length, arcs);
  /** @type {Vertex[]} */
  const boxes = sizes.map(({ width, height }, box) => ({
    width,
    height,
    x: 0,
    layer: ranks[box],
    isBox: true,
    ties: [],
  }));
  /** @type {Vertex[][]} */
  const layers = Array.from({ length: greatest(ranks) + 2 }, () => []);
  boxes.forEach((box) => layers[box.layer].push(box));
  const chains = thread(arcs, boxes, layers);
  settle(layers);
  straighten(layers, chains);

  const vertices = layers.flat();
  const left =
    -greatest(
      vertices.map((it) => it.width / 2 - it.x),
      -Infinity,
    ) - SIDE_MARGIN;
  vertices.forEach((vertex) => (vertex.x -= left));
  const bands = bandsOf(layers);
  const top = (/** @type {Vertex} */ it) => (bands[it.layer].top + bands[it.layer].bottom - it.height) / 2;
  spreadEnds(arcs, chains);
  arcs.forEach((arc, index) => (arc.stops = stopsOf(arc, chains[index], bands, top)));
  return {
    width: greatest(vertices.map((it) => it.x + it.width / 2)) + SIDE_MARGIN,
    height: bands[bands.length - 1].bottom,
    corners: boxes.map((box) => ({ x: box.x - box.width / 2, y: top(box) })),
  };
}

/** Each box's layer, from 1. @type {(count: number, arcs: Arc[]) => number[]} */
function rank(count, arcs) {
  const inner = arcs.filter(({ from, to, isCarried }) => from !== BORDER && to !== BORDER && !isCarried);
  const order = depthFirstOrder(
    count,
    grouped(inner, (arc) => arc.from),
  );
  const position = new Map(order.map((box, index) => [box, index]));
  const forward = inner.filter(({ from, to }) => Number(position.get(from)) < Number(position.get(to)));
  const [into, outOf] = [grouped(forward, (arc) => arc.to), grouped(forward, (arc) => arc.from)];
  const ranks = order.map(() => 1);
  for (const box of order) ranks[box] = 1 + greatest((into.get(box) ?? []).map((arc) => ranks[arc.from]));
  // A box sinks towards its readers where that makes the arcs no longer in all.
  for (const box of order.toReversed()) {
    const readers = (outOf.get(box) ?? []).map((arc) => ranks[arc.to]);
    const maySink = readers.length > 0 && (into.get(box)?.length ?? 0) <= 1;
    if (maySink) ranks[box] = readers.reduce((a, b) => Math.min(a, b)) - 1;
  }
  return ranks;
}

/**
 * Reverse postorder, in which only arcs that close a cycle go backwards.
 * @type {(count: number, outOf: Map<number, Arc[]>) => number[]}
 */
function depthFirstOrder(count, outOf) {
  const [finished, seen] = [/** @type {number[]} */ ([]), new Set()];
  const stack = [{ box: BORDER, ahead: Array.from({ length: count }, (_, box) => count - 1 - box) }];
  while (stack.length > 0) {
    const { box, ahead } = stack[stack.length - 1];
    const next = ahead.pop();
    if (next === undefined) {
      stack.pop();
      if (box !== BORDER) finished.push(box);
    } else if (!seen.has(next)) {
      seen.add(next);
      stack.push({ box: next, ahead: (outOf.get(next) ?? []).map((arc) => arc.to) });
    }
  }
  return finished.reverse();
}

/**
 * The vertices of each arc. One that goes back up passes beside both its ends.
 * @type {(arcs: Arc[], boxes: Vertex[], layers: Vertex[][]) => Vertex[][]}
 */
function thread(arcs, boxes, layers) {
  /** @type {Map<string, Vertex>} */
  const shared = new Map();
  /** @type {(net: number, layer: number, step: number) => Vertex} */
  const passage = (net, layer, step) =>
    entry(shared, `${net} ${layer} ${step}`, () => {
      const vertex = { width: 0, height: 0, x: 0, layer, isBox: false, ties: [] };
      layers[layer].push(vertex);
      return vertex;
    });
  return arcs.map(({ net, from, to, fromOffset = 0, toOffset = 0 }) => {
    const chain = [from === BORDER ? passage(net, 0, 1) : boxes[from]];
    const target = to === BORDER ? passage(net, layers.length - 1, 1) : boxes[to];
    if (target.layer > chain[0].layer) {
      for (let layer = chain[0].layer + 1; layer < target.layer; layer++) chain.push(passage(net, layer, 1));
    } else {
      for (let layer = chain[0].layer; layer >= target.layer; layer--) chain.push(passage(net, layer, -1));
    }
    chain.push(target);
    chain.slice(1).forEach((b, index) => {
      const a = chain[index];
      const offset = (index === 0 ? fromOffset : 0) - (index === chain.length - 2 ? toOffset : 0);
      if (b.ties.some((tie) => tie.other === a && tie.offset === offset)) return;
      // Long arcs read best when they are straight.
      const weight = a.isBox || b.isBox ? 1 : 3;
      b.ties.push({ other: a, offset, weight });
      a.ties.push({ other: b, offset: -offset, weight });
    });
    return chain;
  });
}

/**
 * Layers are further apart where arcs go far sideways.
 * @type {(layers: Vertex[][]) => Band[]}
 */
function bandsOf(layers) {
  let bottom = 0;
  return layers.map((layer, index) => {
    const above = (/** @type {Vertex} */ it) => it.ties.filter((tie) => tie.other.layer < index);
    const slants = layer.flatMap((it) => above(it).map((tie) => Math.abs(tie.other.x + tie.offset - it.x)));
    const usual = index === layers.length - 1 ? LAYER_GAP * 0.7 : LAYER_GAP;
    const top = index === 0 ? 0 : bottom + clamp(greatest(slants) / 9, usual, 5 * LAYER_GAP);
    bottom = top + greatest(layer.map((it) => it.height));
    return { top, bottom };
  });
}

/**
 * Gives each net its own place on the edge of a box, in the order in which the nets come or go.
 * @type {(arcs: Arc[], chains: Vertex[][]) => void}
 */
function spreadEnds(arcs, chains) {
  for (const [offset, own, next] of /** @type {const} */ ([
    ["fromOffset", 0, 1],
    ["toOffset", -1, -2],
  ])) {
    const free = [...arcs.keys()].filter((arc) => arcs[arc][offset] === undefined);
    for (const [box, ending] of grouped(free, (arc) => chains[arc].at(own))) {
      const side = (/** @type {number[]} */ net) => sum(net.map((arc) => chains[arc].at(next)?.x ?? 0)) / net.length;
      const nets = [...grouped(ending, (arc) => arcs[arc].net).values()].sort((a, b) => side(a) - side(b));
      const pitch = Math.min(16, (box?.width ?? 0) / (nets.length + 1));
      nets.forEach((net, place) => net.forEach((arc) => (arcs[arc][offset] = (place - (nets.length - 1) / 2) * pitch)));
    }
  }
}

/** @type {(arc: Arc, chain: Vertex[], bands: Band[], top: (it: Vertex) => number) => Stop[]} */
function stopsOf({ fromOffset = 0, toOffset = 0 }, chain, bands, top) {
  const [source, target] = [chain[0], chain[chain.length - 1]];
  const isBack = target.layer <= source.layer;
  const passing = chain.slice(1, -1).flatMap(({ x, layer }, index) => {
    const [upper, lower] = [
      { x, y: bands[layer].top },
      { x, y: bands[layer].bottom },
    ];
    return isBack ? [{ ...lower, turn: index === 0 ? 1 : 0 }, upper] : [upper, lower];
  });
  const [start, end] = [source.x + fromOffset, target.x + toOffset];
  return [
    { x: start, y: top(source) + source.height },
    { x: start, y: bands[source.layer].bottom },
    ...passing,
    { x: end, y: bands[target.layer].top, turn: isBack ? -1 : 0 },
    { x: end, y: top(target) },
  ];
}
