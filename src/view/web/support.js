// Elements, boxes and lists. Strings only ever become text nodes and attribute values.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) element.append(child);
  return element;
}

/** @type {(tag: string, attributes?: Attributes, children?: (Node | string)[]) => HTMLElement} */
export const html = (tag, attributes = {}, children = []) => filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, children?: (Node | string)[]) => SVGElement} */
export const svg = (tag, attributes = {}, children = []) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
export const select = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

/** @type {(text: string, length: number) => string} */
export const clipped = (text, length) => (text.length > length ? `${text.slice(0, Math.max(1, length - 1))}…` : text);

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

/** @type {(numbers: number[]) => number} */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** The greatest of some numbers, and at least `floor`. @type {(numbers: number[], floor?: number) => number} */
export const greatest = (numbers, floor = 0) => numbers.reduce((most, number) => Math.max(most, number), floor);

/** @type {<T>(items: T[], cost: (item: T) => number) => T} */
export const cheapest = (items, cost) =>
  items.map((item) => ({ item, cost: cost(item) })).reduce((best, it) => (it.cost < best.cost ? it : best)).item;

/**
 * The value for a key, which is made if there is none.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => NoInfer<V>} make
 */
export function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return /** @type {V} */ (map.get(key));
}

/**
 * @template T, K
 * @param {Iterable<T>} items
 * @param {(item: T) => K} keyOf
 */
export function grouped(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) entry(groups, keyOf(item), () => []).push(item);
  return groups;
}

/**
 * @param {(Point & Partial<Size>)[]} shapes
 * @returns {Box | null}
 */
export function boundsOf(shapes) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, width = 0, height = 0 } of shapes) {
    left = Math.min(left, x);
    top = Math.min(top, y);
    right = Math.max(right, x + width);
    bottom = Math.max(bottom, y + height);
  }
  return shapes.length > 0 ? { x: left, y: top, width: right - left, height: bottom - top } : null;
}

/** @type {(box: Box, by: number) => Box} */
export const grown = ({ x, y, width, height }, by) => ({
  x: x - by,
  y: y - by,
  width: width + 2 * by,
  height: height + 2 * by,
});

/** @type {(a: Box, b: Box) => boolean} */
export const overlap = (a, b) =>
  a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;

/** @type {(box: Box) => Point} */
export const centre = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

/** A point in path data. @type {(point: Point) => string} */
export const xy = ({ x, y }) => `${Math.round(x * 10) / 10} ${Math.round(y * 10) / 10}`;

/** Path data for a box. @type {(box: Box, radius: number) => string} */
export function outline({ x, y, width, height }, radius) {
  if (radius === 0) return `M${xy({ x, y })}h${width}v${height}h${-width}z`;
  const [across, down, arc] = [width - 2 * radius, height - 2 * radius, `a${radius} ${radius} 0 0 1`];
  return (
    `M${xy({ x: x + radius, y })}h${across}${arc} ${radius} ${radius}v${down}${arc} ${-radius} ${radius}` +
    `h${-across}${arc} ${-radius} ${-radius}v${-down}${arc} ${radius} ${-radius}z`
  );
}

/** Path data for an arrowhead. @type {(from: Point, tip: Point, length: number) => string} */
export function arrowhead(from, tip, length) {
  const scale = length / (Math.hypot(tip.x - from.x, tip.y - from.y) || 1);
  const [dx, dy] = [(tip.x - from.x) * scale, (tip.y - from.y) * scale];
  const barb = (/** @type {number} */ side) => xy({ x: tip.x - dx + side * dy, y: tip.y - dy - side * dx });
  return `M${xy(tip)}L${barb(0.45)}L${barb(-0.45)}z`;
}
