// Where the vertices of each layer go from left to right. Sweeps pull each towards its neighbours.

import { clamp, sum } from "./support.js";

const BOX_GAP = 14;
const ARC_GAP = 9;
const SWEEPS = 12;

/** @typedef {Size & {x: number, layer: number, isBox: boolean, ties: Tie[]}} Vertex `x` is its middle. */
/** @typedef {{other: Vertex, offset: number, weight: number}} Tie It is straight at `other.x + offset`. */

/** The least distance between the middles of two neighbours. @type {(a: Vertex, b: Vertex) => number} */
const pitchOf = (a, b) => (a.width + b.width) / 2 + (a.isBox && b.isBox ? BOX_GAP : ARC_GAP);

/** Orders the layers and gives each vertex its `x`. @param {Vertex[][]} layers */
export function settle(layers) {
  const vertices = layers.flat();
  const slant = (/** @type {Vertex} */ it) => sum(it.ties.map((tie) => Math.abs(tie.other.x + tie.offset - it.x)));
  let best = { cost: Infinity, places: vertices.map(() => 0) };
  for (let sweep = 0; sweep < 2 * SWEEPS; sweep++) {
    const step = sweep % 2 === 0 ? 1 : -1;
    for (const layer of step > 0 ? layers : layers.toReversed()) {
      pull(layer, (vertex, other) => other.layer !== vertex.layer + step, true);
    }
    const cost = sum(vertices.map(slant));
    if (cost < best.cost) best = { cost, places: vertices.map((it) => it.x) };
  }
  vertices.forEach((vertex, index) => (vertex.x = best.places[index]));
  layers.forEach((layer) => layer.sort((a, b) => a.x - b.x));
  for (let sweep = 0; sweep < 2 * SWEEPS; sweep++) {
    for (const layer of sweep % 2 === 0 ? layers : layers.toReversed()) pull(layer, () => true, sweep < SWEEPS / 2);
  }
}

/**
 * Puts a layer as near to its neighbours as the gaps allow, by pooling adjacent violators.
 * @type {(layer: Vertex[], counts: (vertex: Vertex, other: Vertex) => boolean, mayReorder: boolean) => void}
 */
function pull(layer, counts, mayReorder) {
  const wishes = layer.map((vertex) => {
    let [moment, weight] = [vertex.x * 0.01, 0.01];
    for (const tie of vertex.ties) {
      if (!counts(vertex, tie.other)) continue;
      moment += (tie.other.x + tie.offset) * tie.weight;
      weight += tie.weight;
    }
    return { vertex, x: moment / weight, weight, packed: 0 };
  });
  if (mayReorder) wishes.sort((a, b) => a.x - b.x);
  /** @type {{shift: number, weight: number, first: number}[]} */
  const pools = [];
  wishes.forEach((wish, index) => {
    const [{ vertex }, before] = [wish, wishes[index - 1]];
    wish.packed = before ? before.packed + pitchOf(before.vertex, vertex) : 0;
    let pool = { shift: wish.x - wish.packed, weight: wish.weight, first: index };
    for (let last = pools.at(-1); last && last.shift > pool.shift; last = pools.at(-1)) {
      const weight = last.weight + pool.weight;
      pool = { shift: (last.shift * last.weight + pool.shift * pool.weight) / weight, weight, first: last.first };
      pools.pop();
    }
    pools.push(pool);
    layer[index] = vertex;
  });
  pools.forEach(({ shift, first }, index) => {
    for (const { vertex, packed } of wishes.slice(first, pools[index + 1]?.first)) vertex.x = packed + shift;
  });
}

/**
 * Lines up the thin vertices of each arc, in runs as long as their neighbours leave room for.
 * @type {(layers: Vertex[][], chains: Vertex[][]) => void}
 */
export function straighten(layers, chains) {
  const places = new Map(layers.flatMap((layer) => layer.map((vertex, place) => [vertex, place])));
  const roomOf = (/** @type {Vertex} */ it) => {
    const [left, right] = [-1, 1].map((side) => layers[it.layer][Number(places.get(it)) + side]);
    return {
      least: left ? left.x + pitchOf(left, it) : -Infinity,
      most: right ? right.x - pitchOf(it, right) : Infinity,
    };
  };
  // One arc's move makes room for another's. The longest have the last word on the vertices that they share.
  const longestFirst = chains.map((chain) => chain.filter((it) => !it.isBox)).sort((a, b) => b.length - a.length);
  for (const thin of [...longestFirst, ...longestFirst, ...longestFirst.toReversed()]) {
    for (let first = 0, end = 0; first < thin.length; first = end) {
      let { least, most } = roomOf(thin[end++]);
      for (; end < thin.length; end++) {
        const room = roomOf(thin[end]);
        if (room.least > most || room.most < least) break;
        [least, most] = [Math.max(least, room.least), Math.min(most, room.most)];
      }
      const run = thin.slice(first, end);
      const x = clamp(sum(run.map((it) => it.x)) / run.length, least, most);
      run.forEach((it) => (it.x = x));
    }
  }
}
