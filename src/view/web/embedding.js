// Cells of a square grid for the vertices of a graph, such that neighbours are near. The same graph gives the same
// cells: annealing from a fixed seed improves on a start that hop counts suggest.

import { cheapest, greatest, sum } from "./support.js";

const MOVES_PER_VERTEX = 4000;
const MOST_MOVES = 300_000;

/** Cells that share a key are a million rows apart, which only wastes one. @type {(cell: Point) => number} */
const cellKey = ({ x, y }) => x * 2 ** 20 + y;

/** Vertices with a cell in `pinned` keep it. @type {(neighbours: number[][], pinned: (Point | null)[]) => Point[]} */
export function embed(neighbours, pinned) {
  const free = [...pinned.keys()].filter((vertex) => !pinned[vertex]);
  if (free.length === 0) return /** @type {Point[]} */ (pinned);
  const total = (/** @type {Point[]} */ cells) => sum(cells.map((_, vertex) => strain(neighbours, cells, vertex)));
  const start = free.length < pinned.length ? besidePinned(neighbours, pinned) : cheapest(byHops(neighbours), total);
  return cheapest([start, ...[0.15, 0.8].map((heat) => annealed(neighbours, start, free, heat))], total);
}

/**
 * The root favours many short links and a few long ones, as a torus is drawn. Slanting ones cost extra.
 * @type {(neighbours: number[][], cells: Point[], vertex: number) => number}
 */
function strain(neighbours, cells, vertex) {
  let total = 0;
  for (const other of neighbours[vertex]) {
    const [dx, dy] = [Math.abs(cells[other].x - cells[vertex].x), Math.abs(cells[other].y - cells[vertex].y)];
    total += Math.sqrt(dx + dy) + (dx > 0 && dy > 0 ? 0.5 : 0);
  }
  return total;
}

/**
 * The hops to each vertex that can be reached, nearest first.
 * @type {(neighbours: number[][], sources: number[]) => Map<number, number>}
 */
function hopsFrom(neighbours, sources) {
  const hops = new Map(sources.map((source) => [source, 0]));
  for (const [vertex, count] of hops) {
    for (const other of neighbours[vertex]) if (!hops.has(other)) hops.set(other, count + 1);
  }
  return hops;
}

/**
 * Two layouts along axes between far vertices. In a mesh those are diagonals, so one is turned by 45°.
 * @type {(neighbours: number[][]) => Point[][]}
 */
function byHops(neighbours) {
  const vertices = [...neighbours.keys()];
  /** @type {(among: number[]) => number[]} */
  const axis = (among) => {
    const hopsFromFarthest = (/** @type {Map<number, number>} */ hops) =>
      hopsFrom(neighbours, [cheapest(among, (vertex) => -(hops.get(vertex) ?? 0))]);
    const one = hopsFromFarthest(hopsFrom(neighbours, [among[0]]));
    const other = hopsFromFarthest(one);
    return vertices.map((vertex) => (one.get(vertex) ?? 0) - (other.get(vertex) ?? 0));
  };
  const u = axis(vertices);
  const middle = -greatest(
    u.map((it) => -Math.abs(it)),
    -Infinity,
  );
  const v = axis(vertices.filter((vertex) => Math.abs(u[vertex]) <= middle + 1));
  const rows = Math.floor(Math.sqrt(vertices.length));
  return [0, 1].map((turn) => {
    const order = vertices.toSorted((a, b) => u[a] + turn * v[a] - u[b] - turn * v[b]);
    /** @type {Point[]} */
    const cells = [];
    for (let x = 0; x * rows < order.length; x++) {
      const column = order.slice(x * rows, (x + 1) * rows).sort((a, b) => v[a] - turn * u[a] - v[b] + turn * u[b]);
      column.forEach((vertex, y) => (cells[vertex] = { x, y }));
    }
    return cells;
  });
}

/**
 * Each free vertex takes the vacant cell nearest to a neighbour that has one.
 * @type {(neighbours: number[][], pinned: (Point | null)[]) => Point[]}
 */
function besidePinned(neighbours, pinned) {
  const [cells, sources] = [[...pinned], [...pinned.keys()].filter((vertex) => pinned[vertex])];
  const taken = new Set(pinned.flatMap((cell) => (cell ? [cellKey(cell)] : [])));
  for (const vertex of [...hopsFrom(neighbours, sources).keys(), ...pinned.keys()]) {
    const { x, y } = /** @type {Point} */ (cells[neighbours[vertex].find((other) => cells[other]) ?? sources[0]]);
    for (let radius = 1; !cells[vertex]; radius++) {
      const ring = Array.from({ length: radius }, (_, a) => [a, radius - a]);
      const around = ring.flatMap(([a, b]) => [
        [b, a],
        [-a, b],
        [-b, -a],
        [a, -b],
      ]);
      const vacant = around.map(([dx, dy]) => ({ x: x + dx, y: y + dy })).find((cell) => !taken.has(cellKey(cell)));
      if (vacant) taken.add(cellKey((cells[vertex] = vacant)));
    }
  }
  return /** @type {Point[]} */ (cells);
}

/** @type {(neighbours: number[][], start: Point[], free: number[], heat: number) => Point[]} */
function annealed(neighbours, start, free, heat) {
  const [cells, mayMove] = [[...start], new Set(free)];
  const owners = new Map(cells.map((cell, vertex) => [cellKey(cell), vertex]));
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const below = (/** @type {number} */ count) => Math.floor(random() * count);
  const moves = Math.min(MOST_MOVES, MOVES_PER_VERTEX * free.length);
  for (let move = 0; move < moves; move++) {
    const vertex = free[below(free.length)];
    const [from, near] = [cells[vertex], cells[neighbours[vertex][below(neighbours[vertex].length)] ?? vertex]];
    const to = { x: near.x + below(3) - 1, y: near.y + below(3) - 1 };
    const other = owners.get(cellKey(to));
    if (other !== undefined && !mayMove.has(other)) continue;
    const cost = () => strain(neighbours, cells, vertex) + (other === undefined ? 0 : strain(neighbours, cells, other));
    const put = (/** @type {Point} */ own, /** @type {Point} */ others) => {
      cells[vertex] = own;
      if (other !== undefined) cells[other] = others;
    };
    const before = cost();
    put(to, from);
    if (cost() - before > -heat * (1 - move / moves) * Math.log(random())) {
      put(from, to);
      continue;
    }
    if (other === undefined) owners.delete(cellKey(from));
    else owners.set(cellKey(from), other);
    owners.set(cellKey(to), vertex);
  }
  return cells;
}
