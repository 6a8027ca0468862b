// Pan and zoom for one pane, by wheel, drag, pinch, buttons and keys.

import { centre, clamp, grown, select } from "./support.js";

const FIT_MARGIN = 22;
const LARGEST_FIT = 1.5;
const LARGEST_SCALE = 12;
const ZOOM_STEP = 1.4;
const PAN_STEP = 80;
/** How far a pointer may slip, in pixels, and still click. */
const CLICK_SLOP = 4;
/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/**
 * @typedef {object} Scene
 * @property {Box} whole
 * @property {Box} home What the view is fitted to.
 * @property {(target: Element, point: Point, scale: number) => Focus | null} focusAt
 * @property {(visible: Box, scale: number) => void} [show]
 */

export class Viewport {
  /** The drawing's origin, in the pane's pixels. */
  #origin = { x: 0, y: 0 };
  #scale = 1;
  /** What stays fitted when the pane is resized, until the user moves the view. @type {Box | null} */
  #fitted = null;
  /** @type {Map<number, Point>} */
  #pointers = new Map();
  #dragged = 0;
  #surface;
  #scene;

  /**
   * @param {HTMLElement} pane
   * @param {Scene} scene
   * @param {Controls} controls
   */
  constructor(pane, scene, controls) {
    this.#surface = select(".surface", pane);
    this.#scene = scene;
    this.#followPointers(controls);
    this.#followKeys(pane);
    // A side that leaves the document has no size, and keeps its view for when it comes back.
    const refit = () => this.#surface.isConnected && (this.#fitted ? this.#fit(this.#fitted) : this.#apply());
    new ResizeObserver(refit).observe(this.#surface);
    this.#fitHome();
  }

  /** Moves the view only if the box is not all in it, or is too small to read. @param {Box | null} box */
  reveal(box) {
    if (!box) return;
    const { x, y, width, height } = this.#visible();
    const isInside = box.x >= x && box.y >= y && box.x + box.width <= x + width && box.y + box.height <= y + height;
    if (!isInside || this.#scale < 0.45) this.#fit(grown(box, 40));
  }

  /** Shows what another shows, if their drawings have the same bounds. @param {Viewport} [other] */
  imitate(other) {
    if (!other || JSON.stringify(other.#scene.whole) !== JSON.stringify(this.#scene.whole)) return;
    [this.#origin, this.#scale, this.#fitted] = [other.#origin, other.#scale, other.#fitted];
    this.#apply();
  }

  #visible() {
    const [{ x, y }, scale, { clientWidth, clientHeight }] = [this.#origin, this.#scale, this.#surface];
    return { x: -x / scale, y: -y / scale, width: clientWidth / scale, height: clientHeight / scale };
  }

  #apply() {
    const transform = `translate(${this.#origin.x} ${this.#origin.y}) scale(${this.#scale})`;
    for (const world of this.#surface.querySelectorAll(".world")) world.setAttribute("transform", transform);
    this.#scene.show?.(this.#visible(), this.#scale);
  }

  /** @param {Box} box */
  #scaleToFit({ width, height }) {
    const room = (/** @type {number} */ pixels) => Math.max(pixels - 2 * FIT_MARGIN, FIT_MARGIN);
    return Math.min(room(this.#surface.clientWidth) / width, room(this.#surface.clientHeight) / height, LARGEST_FIT);
  }

  /** The whole is shown instead where that costs little. */
  #fitHome() {
    const { home, whole } = this.#scene;
    this.#fit(this.#scaleToFit(whole) > 0.8 * this.#scaleToFit(home) ? whole : home);
  }

  /** @param {Box} box */
  #fit(box) {
    const [scale, middle, { clientWidth, clientHeight }] = [this.#scaleToFit(box), centre(box), this.#surface];
    this.#origin = { x: clientWidth / 2 - middle.x * scale, y: clientHeight / 2 - middle.y * scale };
    this.#scale = scale;
    this.#fitted = box;
    this.#apply();
  }

  /** Zooms about a pixel, which then moves to another. @type {(factor: number, from: Point, to?: Point) => void} */
  #move(factor, from, to = from) {
    const scale = clamp(this.#scale * factor, this.#scaleToFit(this.#scene.whole) / 2, LARGEST_SCALE);
    const ratio = scale / this.#scale;
    this.#origin = { x: to.x - (from.x - this.#origin.x) * ratio, y: to.y - (from.y - this.#origin.y) * ratio };
    this.#scale = scale;
    this.#fitted = null;
    this.#apply();
  }

  /** @param {MouseEvent} event */
  #pixel({ clientX, clientY }) {
    const { left, top } = this.#surface.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  /** @param {MouseEvent} event */
  #focusAt(event) {
    const [{ x, y }, scale] = [this.#pixel(event), this.#scale];
    const point = { x: (x - this.#origin.x) / scale, y: (y - this.#origin.y) / scale };
    return this.#scene.focusAt(/** @type {Element} */ (event.target), point, scale);
  }

  /** @param {Controls} controls */
  #followPointers(controls) {
    const surface = this.#surface;
    surface.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#pointers.set(event.pointerId, this.#pixel(event));
      this.#dragged = 0;
    });
    surface.addEventListener("pointermove", (event) => {
      if (this.#pointers.size > 0) return;
      const focus = this.#focusAt(event);
      surface.classList.toggle("pointing", focus !== null);
      controls.hover(focus);
    });
    surface.addEventListener("pointerleave", () => controls.hover(null));
    surface.addEventListener("click", (event) => this.#dragged <= CLICK_SLOP && controls.pin(this.#focusAt(event)));
    // A drag goes on outside the pane.
    addEventListener("pointermove", (event) => this.#drag(event));
    addEventListener("pointerup", (event) => this.#pointers.delete(event.pointerId));
    addEventListener("pointercancel", (event) => this.#pointers.delete(event.pointerId));
    const zoom = (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      // A touchpad's pinch arrives as small turns with Ctrl held.
      this.#move(Math.exp(clamp(-pixels * (event.ctrlKey ? 0.01 : 0.002), -0.5, 0.5)), this.#pixel(event));
    };
    surface.addEventListener("wheel", zoom, { passive: false });
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    const to = this.#pixel(event);
    const other = [...this.#pointers.values()].find((it) => it !== from);
    const gap = (/** @type {Point} */ a, /** @type {Point} */ b) => Math.hypot(a.x - b.x, a.y - b.y);
    this.#pointers.set(event.pointerId, to);
    this.#dragged += gap(from, to);
    if (other) this.#move(gap(to, other) / (gap(from, other) || 1), other);
    else if (this.#dragged > CLICK_SLOP) this.#move(1, from, to);
  }

  /** Each button does what its key does. @param {HTMLElement} pane */
  #followKeys(pane) {
    const press = (/** @type {string} */ key) => {
      const [middle, arrow] = [{ x: this.#surface.clientWidth / 2, y: this.#surface.clientHeight / 2 }, ARROWS[key]];
      if (arrow) this.#move(1, middle, { x: middle.x + arrow[0] * PAN_STEP, y: middle.y + arrow[1] * PAN_STEP });
      else if (key === "+" || key === "=") this.#move(ZOOM_STEP, middle);
      else if (key === "-") this.#move(1 / ZOOM_STEP, middle);
      else if (key === "f") this.#fitHome();
      else if (key === "a") this.#fit(this.#scene.whole);
      else return false;
      return true;
    };
    pane.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && press(event.key)) event.preventDefault();
    });
    for (const button of pane.querySelectorAll("button")) {
      button.addEventListener("click", () => press(button.dataset.key ?? ""));
    }
  }
}
