// The fabric as SVG. Shapes that look alike are merged into one path, so that the elements stay few.

import { CARD_HEADER, CARD_LINE, CARD_LINES, CARD_WIDTH } from "./floorplan.js";
import { linesOf } from "./model.js";
import { arrowhead, centre, clipped, grouped, outline, overlap, svg } from "./support.js";
import { pointAlong, wirePath } from "./wires.js";

/** @import { Wire } from "./wires.js" */

/** The loads that have a colour of their own. Greater ones share the last. */
export const LOADS = 4;
/** The sign on a card for each ability, and what it means. @type {Record<string, [string, string] | undefined>} */
export const SIGNS = {
  stream: ["↻", "loop counter"],
  integer: ["+", "integer"],
  multiply: ["×", "multiply"],
  divide: ["÷", "divide"],
  float: ["f", "f32"],
  double: ["d", "f64"],
  special: ["∿", "exp, log, sin"],
};

/** @type {<T>(items: T[], styleOf: (item: T) => string, pathOf: (item: T) => string) => SVGElement[]} */
export const merged = (items, styleOf, pathOf) =>
  [...grouped(items, styleOf)].map(([style, alike]) => svg("path", { class: style, d: alike.map(pathOf).join("") }));

/** Ports are not shared: each net there has one of its own. @type {(link: Link) => string} */
function loadOf({ users, type }) {
  if (users.length === 0) return "idle";
  if (type.role === "ports") return "used load-1";
  return users.length > type.room ? "used overfull" : `used load-${Math.min(users.length, LOADS)}`;
}

/** @type {(wire: Wire, length: number) => string} */
function wireTip({ strokes }, length) {
  const last = strokes[strokes.length - 1];
  return arrowhead(pointAlong(last, 0.93), last[last.length - 1], length);
}

/** @type {(model: Model, wires: Wire[]) => SVGElement[]} */
export const wireShapes = ({ links }, wires) =>
  merged(wires, ({ link }) => `wire ${loadOf(links[link])}${links[link].type.tags > 0 ? " tagged" : ""}`, wirePath);

/**
 * The arrowheads of links in use, and a bead on each that has a FIFO on.
 * @type {(model: Model, wires: Wire[]) => SVGElement[]}
 */
export function wireOrnaments({ links, buffered }, wires) {
  const used = wires.filter(({ link }) => links[link].users.length > 0);
  const buffering = wires.filter(({ link }) => links[link].stages.some((stage) => buffered.has(stage)));
  return [
    ...merged(
      used,
      ({ link }) => `tip ${loadOf(links[link])}`,
      (wire) => wireTip(wire, 4.5),
    ),
    ...merged(buffering, () => "fifo", bead),
  ];
}

/** @type {(wire: Wire) => string} */
function bead({ strokes }) {
  const { x, y } = pointAlong(strokes[0], 0.7);
  return outline({ x: x - 2.5, y: y - 2.5, width: 5, height: 5 }, 0);
}

/** @type {(model: Model, boxes: Box[], blocks: number[], radius: number) => SVGElement[]} */
export function blockShapes({ part, tenants }, boxes, blocks, radius) {
  const styleOf = (/** @type {number} */ block) => {
    const { kind, isTemporal } = part(block);
    return `block ${kind}${isTemporal ? " temporal" : ""}${tenants.has(block) ? " busy" : ""}`;
  };
  // Shape tells temporal blocks apart as well as colour: a round switch, and a card with a spine for its rows.
  const pathOf = (/** @type {number} */ block) => {
    const isRound = part(block).kind === "switch" && part(block).isTemporal;
    return outline(boxes[block], isRound && radius > 0 ? boxes[block].width * 0.42 : radius);
  };
  const spined = blocks.filter((block) => radius > 0 && part(block).isTemporal && part(block).kind !== "switch");
  const spine = (/** @type {number} */ block) => outline({ ...boxes[block], width: 3 }, 1.5);
  return [...merged(blocks, styleOf, pathOf), ...merged(spined, () => "spine", spine)];
}

/**
 * A card's name and units, then its ops with their rows. Those of `marked` stand out.
 * @type {(model: Model, box: Box, block: number, marked?: Set<number>) => SVGElement[]}
 */
export function blockLabels(model, box, block, marked) {
  const { blocks, ops, part, edits, edited } = model;
  if (part(block).kind === "switch") return [];
  const signs = part(block)
    .abilities.flatMap((ability) => SIGNS[ability]?.[0] ?? [])
    .join("");
  const [x, y] = [box.x + 6, box.y + 11.5];
  const labels = [
    svg("text", { x, y, class: "name" }, [clipped(blocks[block].name, 20 - Math.ceil(signs.length * 1.3))]),
  ];
  if (signs) labels.push(svg("text", { x: box.x + CARD_WIDTH - 4, y, class: "signs" }, [signs]));
  const all = linesOf(model, block);
  const listed = all.length > CARD_LINES ? all.slice(0, CARD_LINES - 1) : all;
  const baseline = (/** @type {number} */ line) => box.y + CARD_HEADER + line * CARD_LINE + 8;
  listed.forEach(({ kind, index }, line) => {
    if (kind === "edit") {
      const { name } = edits[index];
      labels.push(svg("text", { x, y: baseline(line), class: "ghost", "data-ghost": name }, [clipped(name, 16)]));
      return;
    }
    const band = { x: x - 2, y: baseline(line) - 9, width: CARD_WIDTH - 8, height: CARD_LINE };
    if (edited.ops.has(index)) labels.push(svg("path", { class: "highlight", d: outline(band, 2) }));
    const { name, row } = ops[index];
    const context = row === null ? [] : [svg("tspan", { class: "row" }, [`${row} `])];
    const style = marked && !marked.has(index) ? "tenant aside" : "tenant";
    const label = clipped(name, row === null ? 16 : 14);
    labels.push(svg("text", { x, y: baseline(line), class: style, "data-tenant": name }, [...context, label]));
  });
  if (listed.length < all.length) {
    labels.push(
      svg("text", { x, y: baseline(listed.length), class: "name" }, [`and ${all.length - listed.length} more`]),
    );
  }
  return labels;
}

/** @type {(model: Model, wire: Wire) => SVGElement} */
export function markedWire({ links }, wire) {
  const { name, type } = links[wire.link];
  const line = svg("path", { class: type.tags > 0 ? "wire tagged" : "wire", d: wirePath(wire) });
  const tip = svg("path", { class: "tip", d: wireTip(wire, 7) });
  return svg("g", { [type.role === "ports" ? "data-ports" : "data-link"]: name }, [line, tip]);
}

/**
 * A label for each marked link that has tags. It slides along its link to keep clear of the others.
 * @type {(model: Model, wires: Wire[], tagsOn: Marks["links"]) => SVGElement[]}
 */
export function tagLabels({ links }, wires, tagsOn) {
  /** @type {Box[]} */
  const taken = [];
  return wires.flatMap(({ link, strokes }) => {
    const text = tagsOn.get(link)?.join(" ");
    if (!text) return [];
    const width = 6 * text.length + 6;
    const places = [0.5, 0.7, 0.3, 0.85].map((share) => pointAlong(strokes[0], share));
    const boxes = places.map(({ x, y }) => ({ x: x - width / 2, y: y - 6, width, height: 12 }));
    const box = boxes.find((it) => !taken.some((other) => overlap(it, other))) ?? boxes[0];
    taken.push(box);
    const shapes = [svg("rect", { ...box, rx: 6 }), svg("text", { x: centre(box).x, y: box.y + 9.2 }, [text])];
    return [svg("g", { class: "tag", "data-tag-on": links[link].name }, shapes)];
  });
}
