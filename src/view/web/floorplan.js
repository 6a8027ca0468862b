// Where each block goes.
//
// A tile has its switches in the top left corner, on a diagonal, so that each has a clear way to its like in the four
// tiles around. The other blocks are cards, in columns below and to the right.

import { linesOf } from "./model.js";
import { boundsOf, clamp, entry, greatest, grouped, grown, sum } from "./support.js";
import { tilesOf } from "./tiles.js";

/** @import { Tile } from "./tiles.js" */

export const LANE_PITCH = 4.5;
export const CARD_HEADER = 17;
export const CARD_LINE = 12;
export const CARD_WIDTH = 112;
/** A card lists no more ops than this. */
export const CARD_LINES = 16;
const CARD_GAP = 4;
const SWITCH_GAP = 9;
const FAN_WIDTH = 22;
const LEAST_TILE_HEIGHT = 80;
const TILE_PADDING = 6;
const TILE_GAP = 10;
const CARD_ORDER = ["pe", "memory", "host", "stage"];

/**
 * @typedef {object} Floorplan
 * @property {Tile[]} tiles
 * @property {Tile[]} tileOf By block.
 * @property {Box[]} boxes By block.
 * @property {Box} bounds
 * @property {number} columns
 * @property {number} rows
 */

/** @type {(model: Model) => Floorplan} */
export function floorplanOf(model) {
  const tiles = tilesOf(model);
  /** @type {Tile[]} */
  const tileOf = [];
  tiles.forEach((tile) => tile.blocks.forEach((block) => (tileOf[block] = tile)));
  const lanes = lanesAtSwitches(model, tileOf);
  const switches = tiles.map(({ blocks }) => {
    const order = (/** @type {number} */ block) => 2 * Number(!lanes.has(block)) + Number(model.part(block).isTemporal);
    return blocks.filter((block) => model.part(block).kind === "switch").sort((a, b) => order(a) - order(b));
  });
  // The nth switch has one size and place in every tile, which keeps lanes straight.
  const sides = Array.from({ length: greatest(switches.map((it) => it.length)) }, (_, nth) =>
    clamp(greatest(switches.map((it) => lanes.get(it[nth]) ?? 0)) * LANE_PITCH + 6, 18, 80),
  );
  const span = (/** @type {number[]} */ some) => sum(some) + some.length * SWITCH_GAP;
  const corner = { x: span(sides) - SWITCH_GAP + FAN_WIDTH, y: Math.max(0, span(sides) - SWITCH_GAP / 2) };

  /** @type {Box[]} */
  const boxes = [];
  const extents = tiles.map((tile, index) => {
    switches[index].forEach((block, nth) => {
      const [x, y] = [span(sides.slice(nth + 1)), span(sides.slice(0, nth))];
      boxes[block] = { x, y, width: sides[nth], height: sides[nth] };
    });
    stackCards(model, tile, corner, boxes);
    return /** @type {Box} */ (boundsOf([{ x: 0, y: 0 }, corner, ...tile.blocks.map((block) => boxes[block])]));
  });
  const columns = tracks(tiles.map((tile, index) => [tile.column, extents[index].width]));
  const rows = tracks(tiles.map((tile, index) => [tile.row, Math.max(extents[index].height, LEAST_TILE_HEIGHT)]));
  for (const tile of tiles) {
    const [column, row] = [columns[tile.column], rows[tile.row]];
    for (const block of tile.blocks) {
      boxes[block].x += column.start;
      boxes[block].y += row.start;
    }
    tile.box = grown({ x: column.start, y: row.start, width: column.size, height: row.size }, TILE_PADDING);
  }
  const bounds = boundsOf(tiles.map((tile) => tile.box)) ?? { x: 0, y: 0, width: 1, height: 1 };
  return { tiles, tileOf, boxes, bounds, columns: columns.length, rows: rows.length };
}

/**
 * For each block with links to other tiles, the most lanes that its side needs room for.
 * @type {(model: Model, tileOf: Tile[]) => Map<number, number>}
 */
function lanesAtSwitches({ links, blocks }, tileOf) {
  const lanes = new Map();
  const between = links.filter(({ from, to }) => tileOf[from] !== tileOf[to]);
  for (const bundle of grouped(between, ({ from, to }) => from * blocks.length + to).values()) {
    for (const end of [bundle[0].from, bundle[0].to]) {
      lanes.set(
        end,
        Math.max(
          2 * bundle.length,
          entry(lanes, end, () => 0),
        ),
      );
    }
  }
  return lanes;
}

/** @type {(model: Model, tile: Tile, corner: Point, boxes: Box[]) => void} */
function stackCards(model, tile, corner, boxes) {
  const order = (/** @type {number} */ block) => CARD_ORDER.indexOf(model.part(block).kind);
  const cards = tile.blocks.filter((block) => order(block) >= 0).sort((a, b) => order(a) - order(b));
  const perColumn = Math.max(8, Math.ceil(2 * Math.sqrt(cards.length)));
  let y = corner.y;
  cards.forEach((block, index) => {
    const lines = Math.min(linesOf(model, block).length, CARD_LINES);
    const height = CARD_HEADER + lines * CARD_LINE + (lines > 0 ? 1 : 0);
    if (index % perColumn === 0) y = corner.y;
    boxes[block] = {
      x: corner.x + Math.floor(index / perColumn) * (CARD_WIDTH + FAN_WIDTH),
      y,
      width: CARD_WIDTH,
      height,
    };
    y += height + CARD_GAP;
  });
}

/**
 * Columns or rows, each as large as its largest tile.
 * @type {(needs: [track: number, size: number][]) => {start: number, size: number}[]}
 */
function tracks(needs) {
  /** @type {number[]} */
  const sizes = [];
  for (const [track, size] of needs) sizes[track] = Math.max(sizes[track] ?? 0, size);
  let end = 0;
  return sizes.map((size) => {
    const start = end;
    end += size + 2 * TILE_PADDING + TILE_GAP;
    return { start, size };
  });
}
