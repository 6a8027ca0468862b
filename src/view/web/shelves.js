// Unconnected pieces of a graph are laid out apart, and put side by side on shelves. In common layers, a graph of
// many pieces would be a thin strip.

import { arrange } from "./layers.js";
import { greatest, grouped, sum } from "./support.js";

/** The width of the result to its height, roughly. */
const ASPECT = 0.7;

/** As `arrange`, for boxes whose arcs reach no border. @type {typeof arrange} */
export function shelve(sizes, arcs) {
  const roots = [...sizes.keys()];
  const rootOf = (/** @type {number} */ box) => {
    while (roots[box] !== box) box = roots[box] = roots[roots[box]];
    return box;
  };
  arcs.forEach(({ from, to }) => (roots[rootOf(from)] = rootOf(to)));
  const arcsOf = grouped(arcs, (arc) => rootOf(arc.from));
  const pieces = [...grouped(sizes.keys(), rootOf)].map(([root, boxes]) => {
    const [own, places] = [arcsOf.get(root) ?? [], new Map(boxes.map((box, place) => [box, place]))];
    const renumbered = own.map((arc) => ({
      ...arc,
      from: Number(places.get(arc.from)),
      to: Number(places.get(arc.to)),
    }));
    const drawing = arrange(
      boxes.map((box) => sizes[box]),
      renumbered,
    );
    own.forEach((arc, index) => (arc.stops = renumbered[index].stops));
    return { ...drawing, boxes, stops: own.flatMap((arc) => arc.stops) };
  });
  const area = sum(pieces.map((piece) => piece.width * piece.height));
  const shelfWidth = greatest(
    pieces.map((piece) => piece.width),
    Math.sqrt(area * ASPECT),
  );
  const result = { width: 0, height: 0, corners: /** @type {Point[]} */ ([]) };
  let [x, y] = [0, 0];
  for (const { width, height, corners, boxes, stops } of pieces.sort((a, b) => b.height - a.height)) {
    if (x + width > shelfWidth) [x, y] = [0, result.height];
    [...corners, ...stops].forEach((point) => Object.assign(point, { x: point.x + x, y: point.y + y }));
    boxes.forEach((box, place) => (result.corners[box] = corners[place]));
    x += width;
    [result.width, result.height] = [Math.max(result.width, x), Math.max(result.height, y + height)];
  }
  return result;
}
