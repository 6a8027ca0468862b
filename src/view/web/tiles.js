// Which blocks share a tile, and the tiles' columns and rows.
//
// Blocks at one position share a tile. One without a position joins the switch that it has the most links with, and
// tiles without a position get one from the topology.

import { embed } from "./embedding.js";
import { cheapest, entry, grouped } from "./support.js";

/** @typedef {{column: number, row: number, blocks: number[], box: Box}} Tile Row 0 is at the top. */

/** Their boxes are left to the floorplan. @type {(model: Model) => Tile[]} */
export function tilesOf(model) {
  const { blocks, links } = model;
  const leader = blocks.every((block) => block.at) ? [...blocks.keys()] : leaders(model);
  const keyOf = (/** @type {number} */ block) => blocks[leader[block]].at?.join() ?? leader[block];
  const members = [...grouped(blocks.keys(), keyOf).values()];
  /** @type {number[]} */
  const tileOf = [];
  members.forEach((tile, index) => tile.forEach((block) => (tileOf[block] = index)));
  const neighbours = members.map(() => /** @type {Set<number>} */ (new Set()));
  for (const { from, to } of links) {
    if (tileOf[from] === tileOf[to]) continue;
    neighbours[tileOf[from]].add(tileOf[to]);
    neighbours[tileOf[to]].add(tileOf[from]);
  }
  const pinned = members.map(([first]) => blocks[leader[first]].at).map((at) => at && { x: at[0], y: at[1] });
  const cells = embed(
    neighbours.map((set) => [...set]),
    pinned,
  );
  // Empty columns and rows are left out, so positions may be far apart. North is up.
  const [columns, rows] = [ranksOf(cells.map(({ x }) => x)), ranksOf(cells.map(({ y }) => -y))];
  const box = { x: 0, y: 0, width: 0, height: 0 };
  return members.map((tile, index) => ({ column: columns[index], row: rows[index], blocks: tile, box }));
}

/** @type {(values: number[]) => number[]} */
function ranksOf(values) {
  const ranks = new Map([...new Set(values)].sort((a, b) => a - b).map((value, index) => [value, index]));
  return values.map((value) => Number(ranks.get(value)));
}

/** For each block, the one whose tile it is in. @type {(model: Model) => number[]} */
function leaders({ blocks, links, part }) {
  /** For each block, how many links it has with each switch. @type {Map<number, Map<number, number>>} */
  const ties = new Map();
  const tiesOf = (/** @type {number} */ block) => entry(ties, block, () => new Map());
  for (const { from, to, type } of links.filter((link) => link.from !== link.to)) {
    for (const [block, other] of [
      [from, to],
      [to, from],
    ].filter((pair) => part(pair[1]).kind === "switch")) {
      tiesOf(block).set(other, (tiesOf(block).get(other) ?? 0) + (type.role === "ports" ? type.room : 1));
    }
  }
  const leader = [...blocks.keys()];
  /** @type {(block: number) => number} */
  const leaderOf = (block) => (leader[block] === block ? block : leaderOf(leader[block]));
  /** A tile has at most one position, which is its leader's. @type {(block: number, other: number) => void} */
  const join = (block, other) => {
    const [a, b] = [leaderOf(block), leaderOf(other)];
    if (!blocks[a].at) leader[a] = b;
    else if (!blocks[b].at) leader[b] = a;
  };
  const switchesAt = (/** @type {number} */ block) => [...tiesOf(block).keys()];
  const isLeaf = (/** @type {number} */ block) => tiesOf(block).size === 1;
  const bridged = (/** @type {number} */ block) =>
    switchesAt(block).filter((other) => part(other).isTemporal !== part(block).isTemporal);
  for (const block of [...blocks.keys()].filter((it) => tiesOf(it).size > 0)) {
    const [closest] = cheapest([...tiesOf(block)], ([, count]) => -count);
    // A switch that hangs off another is part of its tile, unless it is one arm of a star.
    const hangsOff = () => isLeaf(block) && !isLeaf(closest) && switchesAt(closest).filter(isLeaf).length === 1;
    if (part(block).kind !== "switch" || hangsOff()) {
      join(block, closest);
    } else {
      // So are two that alone join the untagged links there to the tagged ones.
      const [twin, ...others] = bridged(block);
      if (twin !== undefined && others.length === 0 && bridged(twin).length === 1) join(block, twin);
    }
  }
  return leader.map(leaderOf);
}
