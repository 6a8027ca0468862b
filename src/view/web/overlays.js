// What is drawn over the fabric: hardware that is out of order, and what a change has touched.

import { merged } from "./fabric-shapes.js";
import { grown, outline, svg, xy } from "./support.js";
import { pointAlong, wirePath } from "./wires.js";

/** @import { Wire } from "./wires.js" */

/** @type {(middle: Point, reach: number) => string} */
const cross = ({ x, y }, reach) =>
  [reach, -reach].map((rise) => `M${xy({ x: x - reach, y: y - rise })}L${xy({ x: x + reach, y: y + rise })}`).join("");

/**
 * A block is tinted only if all of it is out of order, and not just a site or a resource in it.
 * @type {(model: Model, boxes: Box[], blocks: number[], wires: Wire[]) => SVGElement[]}
 */
export function outageShapes({ outOfOrder, blocks: all, links }, boxes, blocks, wires) {
  /** @type {(name: string, style: string, d: string, at: Point) => SVGElement} */
  const shape = (name, style, d, at) =>
    svg("g", { "data-outage": name }, [
      svg("path", { class: style, d }),
      svg("path", { class: "outage cross", d: cross(at, 3.5) }),
    ]);
  const ofBlock = (/** @type {number} */ block) => {
    const [{ name }, box] = [all[block], boxes[block]];
    const style = outOfOrder.blocks.get(block)?.includes(name) ? "outage whole" : "outage";
    return shape(name, style, outline(box, 3), { x: box.x + box.width, y: box.y });
  };
  const ofWire = (/** @type {Wire} */ wire) =>
    shape(links[wire.link].name, "outage", wirePath(wire), pointAlong(wire.strokes[0], 0.4));
  return [
    ...blocks.filter((block) => outOfOrder.blocks.has(block)).map(ofBlock),
    ...wires.filter(({ link }) => outOfOrder.links.has(link)).map(ofWire),
  ];
}

/**
 * What goes under the wires. `blocks` are those too small to list their ops, which are marked whole.
 * @type {(model: Model, boxes: Box[], blocks: number[], wires: Wire[]) => SVGElement[]}
 */
export function editShapes({ edited, tenants, ghosts: haunted }, boxes, blocks, wires) {
  const ghosts = wires.filter(({ link }) => edited.ghostLinks.has(link));
  const fresh = wires.filter(({ link }) => edited.links.has(link));
  const hosts = blocks.filter((block) => tenants.get(block)?.some((op) => edited.ops.has(op)));
  const around = (/** @type {number} */ block) => outline(grown(boxes[block], 20), 0);
  return [
    ...merged(
      blocks.filter((block) => haunted.has(block)),
      () => "ghost",
      around,
    ),
    ...merged(hosts, () => "highlight", around),
    ...merged(ghosts, () => "halo gone", wirePath),
    ...merged(fresh, () => "halo", wirePath),
    ...merged(ghosts, () => "ghost", wirePath),
  ];
}

/** @type {(model: Model, boxes: Box[], wires: Map<number, Wire>, edits: Edit[]) => SVGElement[]} */
export function markedGhosts({ blocks, links }, boxes, wires, edits) {
  /** @type {(name: string, d: string) => SVGElement} */
  const shape = (name, d) => svg("path", { class: "ghost", d, "data-ghost": name });
  const lines = edits.flatMap((edit) => edit.ghostLinks).flatMap((link) => wires.get(link) ?? []);
  const cards = edits.flatMap((edit) => edit.ghostBlock ?? []);
  return [
    ...lines.map((wire) => shape(links[wire.link].name, wirePath(wire))),
    ...cards.map((block) => shape(blocks[block].name, outline(grown(boxes[block], 2), 4))),
  ];
}
