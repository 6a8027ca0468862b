// The pane of the fabric.
//
// It is drawn in patches of tiles. A patch is made when it first comes into view, with as much detail as the scale
// lets one see, and only those in view are in the document.

import { blockLabels, blockShapes, markedWire, tagLabels, wireOrnaments, wireShapes } from "./fabric-shapes.js";
import { CARD_HEADER, CARD_LINE, floorplanOf } from "./floorplan.js";
import { linesOf } from "./model.js";
import { editShapes, markedGhosts, outageShapes } from "./overlays.js";
import { boundsOf, entry, grouped, grown, outline, overlap, select, svg } from "./support.js";
import { Viewport } from "./viewport.js";
import { distanceTo, wiresOf } from "./wires.js";

/** @import { Floorplan } from "./floorplan.js" */
/** @import { Tile } from "./tiles.js" */
/** @import { Wire } from "./wires.js" */
/** @typedef {"bundles" | "lanes" | "names"} Detail */
/** @typedef {{floors: Box[], blocks: number[], wires: Wire[], bounds: Box, drawn: Map<Detail, SVGElement[]>}} Patch */

const PATCH_TILES = 4;
const LEAST_SCALE_FOR_LANES = 0.22;
const LEAST_SCALE_FOR_NAMES = 0.3;
/** How near the pointer has to be to a link, in pixels. */
const POINTER_REACH = 6;

/** @type {(model: Model, controls: Controls) => Pane} */
export function fabricPane(model, controls) {
  const [pane, plan] = [select("#fabric"), floorplanOf(model)];
  const wires = wiresOf(model, plan);
  const patches = patchesOf(model, plan, wires);
  const [base, overlay] = [select(".base .world", pane), select(".marks .world", pane)];
  const layers = ["floors", "edits", "idle", "used", "blocks", "outages"].map((name) =>
    svg("g", { "data-layer": name }),
  );
  base.append(...layers);
  /** @type {Map<Patch, SVGElement[]>} */
  const shown = new Map();

  /** @type {(visible: Box, scale: number) => void} */
  const show = (visible, scale) => {
    const detail = scale < LEAST_SCALE_FOR_LANES ? "bundles" : scale < LEAST_SCALE_FOR_NAMES ? "lanes" : "names";
    if (pane.dataset.detail !== detail) pane.dataset.detail = detail;
    for (const patch of patches) {
      const isInView = overlap(patch.bounds, visible);
      const wanted = isInView ? entry(patch.drawn, detail, () => drawPatch(model, plan, patch, detail)) : undefined;
      if (wanted === shown.get(patch)) continue;
      shown.get(patch)?.forEach((group) => group.remove());
      wanted?.forEach((group, layer) => layers[layer].append(group));
      if (wanted) shown.set(patch, wanted);
      else shown.delete(patch);
    }
  };
  /** @type {(blocks: Iterable<number>, links: Iterable<number>) => Box | null} */
  const extent = (blocks, links) =>
    boundsOf([
      ...[...blocks].map((block) => plan.tileOf[block].box),
      ...[...links].flatMap((link) => wires.get(link)?.bounds ?? []),
    ]);
  const whole = boundsOf(patches.map((patch) => patch.bounds)) ?? plan.bounds;
  const used = extent(
    [...model.tenants.keys(), ...model.ghosts.keys()],
    [...wires.keys()].filter((link) => model.links[link].users.length > 0 || model.edited.ghostLinks.has(link)),
  );
  const viewport = new Viewport(
    pane,
    {
      whole,
      home: used ?? whole,
      focusAt: (_, point, scale) => thingAt(model, plan, [...shown.keys()], point, POINTER_REACH / scale),
      show,
    },
    controls,
  );

  /** @type {Marks | null} */
  let marked = null;
  return {
    viewport,
    mark(marks) {
      marked = marks;
      overlay.replaceChildren(svg("g", {}, marks ? markShapes(model, plan, wires, marks) : []));
      pane.classList.toggle("dimmed", Boolean((marks?.ops.size && marks.blocks.size) || marks?.ghosts.size));
    },
    reveal() {
      if (!marked) return;
      const ghosts = [...marked.ghosts];
      const blocks = [...marked.blocks, ...ghosts.flatMap((it) => it.ghostBlock ?? [])];
      viewport.reveal(extent(blocks, [...marked.links.keys(), ...ghosts.flatMap((it) => it.ghostLinks)]));
    },
  };
}

/** @type {(model: Model, plan: Floorplan, wires: Map<number, Wire>) => Patch[]} */
function patchesOf({ links }, plan, wires) {
  const keyOf = (/** @type {Tile} */ { column, row }) =>
    Math.floor(column / PATCH_TILES) * plan.rows + Math.floor(row / PATCH_TILES);
  const leaving = grouped(wires.values(), ({ link }) => keyOf(plan.tileOf[links[link].from]));
  return [...grouped(plan.tiles, keyOf)].map(([key, tiles]) => {
    const [floors, own] = [tiles.map((tile) => tile.box), leaving.get(key) ?? []];
    const bounds = /** @type {Box} */ (boundsOf([...floors, ...own.map((wire) => wire.bounds)]));
    return { floors, blocks: tiles.flatMap((tile) => tile.blocks), wires: own, bounds, drawn: new Map() };
  });
}

/** A group for each layer. @type {(model: Model, plan: Floorplan, patch: Patch, detail: Detail) => SVGElement[]} */
function drawPatch(model, { boxes }, { floors, blocks, wires }, detail) {
  const isUsed = (/** @type {Wire} */ { link }) => model.links[link].users.length > 0;
  const isFar = detail === "bundles";
  const idle = wires.filter((wire) => !isUsed(wire) && (wire.isTrunk || !isFar));
  const labels = detail === "names" ? blocks.flatMap((block) => blockLabels(model, boxes[block], block)) : [];
  return [
    [svg("path", { class: "floor", d: floors.map((box) => outline(box, isFar ? 0 : 8)).join("") })],
    editShapes(model, boxes, isFar ? blocks : [], wires),
    wireShapes(model, idle),
    [...wireShapes(model, wires.filter(isUsed)), ...(isFar ? [] : wireOrnaments(model, wires))],
    [...blockShapes(model, boxes, blocks, isFar ? 0 : 3), ...labels],
    outageShapes(model, boxes, blocks, wires),
  ].map((shapes) => svg("g", {}, shapes));
}

/**
 * A block, or else the nearest link. One in use wins a close call.
 * @type {(model: Model, plan: Floorplan, patches: Patch[], point: Point, reach: number) => Focus | null}
 */
function thingAt(model, { boxes }, patches, point, reach) {
  const spot = { ...point, width: 0, height: 0 };
  const around = grown(spot, reach);
  const near = patches.filter((patch) => overlap(patch.bounds, around));
  const block = near.flatMap((patch) => patch.blocks).find((it) => overlap(boxes[it], spot));
  if (block !== undefined) {
    const line = Math.floor((point.y - boxes[block].y - CARD_HEADER + 2) / CARD_LINE);
    return linesOf(model, block)[line] ?? { kind: "component", index: block };
  }
  let best = { distance: Infinity, index: -1 };
  for (const wire of near.flatMap((patch) => patch.wires).filter(({ bounds }) => overlap(bounds, around))) {
    const exact = distanceTo(wire, point);
    const distance = model.links[wire.link].users.length > 0 ? exact / 3 : exact + reach / 20;
    if (exact <= reach && distance < best.distance) best = { distance, index: wire.link };
  }
  return best.index < 0 ? null : { kind: "link", index: best.index };
}

/** @type {(model: Model, plan: Floorplan, wires: Map<number, Wire>, marks: Marks) => SVGElement[]} */
function markShapes(model, { boxes }, wires, { links, blocks, ops, ghosts }) {
  const lines = [...links.keys()].flatMap((link) => wires.get(link) ?? []);
  const ends = lines.flatMap(({ link }) => [model.links[link].from, model.links[link].to]);
  const cards = [...new Set([...ends, ...blocks])].map((block) =>
    svg("g", { "data-component": model.blocks[block].name }, [
      ...blockShapes(model, boxes, [block], 3),
      ...blockLabels(model, boxes[block], block, ops),
    ]),
  );
  return [
    ...cards,
    ...outageShapes(model, boxes, [...new Set([...ends, ...blocks])], []),
    ...markedGhosts(model, boxes, wires, [...ghosts]),
    ...lines.map((wire) => markedWire(model, wire)),
    ...tagLabels(model, lines, links),
  ];
}
