// The pane of the graph.

import { OP_HEIGHT, labelOf, layOutGraph } from "./graph-layout.js";
import { arrowhead, boundsOf, centre, grown, select, svg } from "./support.js";
import { Viewport } from "./viewport.js";

/** @import { GraphLayout } from "./graph-layout.js" */

/** Below this scale no name can be read, and drawing them all is slow. */
const LEAST_SCALE_FOR_OP_NAMES = 0.3;

/** @type {(model: Model, controls: Controls) => Pane} */
export function graphPane(model, controls) {
  const [pane, layout] = [select("#graph"), layOutGraph(model)];
  const [base, overlay] = [select(".base .world", pane), select(".marks .world", pane)];
  /** @type {Map<Element | null, Focus>} */
  const targets = new Map();
  /** @type {(kind: Focus["kind"], shapes: SVGElement[]) => SVGElement} */
  const layer = (kind, shapes) => {
    shapes.forEach((shape, index) => targets.set(shape, { kind, index }));
    return svg("g", {}, shapes);
  };
  const nets = model.nets.map((net) => netShape(layout, net, net.sinks));
  model.edited.nets.forEach((net) => nets[net].classList.add("edited"));
  const highlight = (/** @type {number} */ op) =>
    svg("rect", { ...grown(layout.ops[op], 5), rx: 8, class: "highlight", "data-edited": model.ops[op].name });
  base.append(
    svg(
      "g",
      {},
      layout.loops.map(({ box }) => svg("rect", { ...box, rx: 9, class: "loop" })),
    ),
    svg("g", {}, [...model.edited.ops].map(highlight)),
    layer("net", nets),
    svg(
      "g",
      {},
      layout.loops.map(({ box, label }) => loopLabel(box, label)),
    ),
    svg(
      "g",
      {},
      layout.stacks.map((box) => svg("rect", { ...grown(box, 2.5), rx: 6, class: "fused" })),
    ),
    layer(
      "op",
      model.ops.map((_, op) => opShape(model, layout, op)),
    ),
  );

  const viewport = new Viewport(
    pane,
    {
      whole: layout.bounds,
      home: layout.bounds,
      focusAt: (target) => targets.get(target.parentElement) ?? null,
      show: (_, scale) => base.classList.toggle("nameless", scale < LEAST_SCALE_FOR_OP_NAMES),
    },
    controls,
  );
  /** @type {number[]} */
  let marked = [];
  return {
    viewport,
    mark(marks) {
      marked = [...(marks?.ops ?? [])];
      const edges = model.nets.flatMap((net) => {
        const sinks = net.sinks.filter((sink) => marks?.sinks.has(sink));
        return sinks.length > 0 ? [netShape(layout, net, sinks)] : [];
      });
      overlay.replaceChildren(
        svg("g", {}, edges),
        svg(
          "g",
          {},
          marked.map((op) => opShape(model, layout, op)),
        ),
      );
      pane.classList.toggle("dimmed", marked.length > 0);
    },
    reveal: () => viewport.reveal(boundsOf(marked.map((op) => layout.ops[op]))),
  };
}

/** @type {(box: Box, label: string) => SVGElement} */
const loopLabel = ({ x, y }, label) => svg("text", { x: x + 8, y: y + 12, class: "loop-label" }, [label]);

/** @type {(layout: GraphLayout, net: Net, sinks: Sink[]) => SVGElement} */
function netShape({ edges }, net, sinks) {
  const drawn = (/** @type {Sink[]} */ some) => some.flatMap((sink) => edges.get(sink) ?? []);
  const path = (/** @type {Sink[]} */ some) =>
    drawn(some)
      .map((edge) => edge.path)
      .join("");
  const paths = {
    reach: path(sinks),
    edge: path(sinks.filter((sink) => !sink.isCarried)),
    "edge carried": path(sinks.filter((sink) => sink.isCarried)),
    tip: drawn(sinks)
      .map(({ tip }) => arrowhead({ x: tip.x, y: tip.y - 1 }, tip, 6))
      .join(""),
  };
  const shapes = Object.entries(paths)
    .filter(([, d]) => d)
    .map(([style, d]) => svg("path", { class: style, d }));
  return svg("g", { "data-net": net.name }, shapes);
}

/** @type {(model: Model, layout: GraphLayout, index: number) => SVGElement} */
function opShape({ ops, page }, layout, index) {
  const [op, box] = [ops[index], layout.ops[index]];
  const family = { memory: "memory", host: "host", steer: "steer", stream: "steer" }[op.class ?? ""] ?? "compute";
  const isMissing = page.status === "illegal" && op.site === null;
  return svg("g", { class: `op ${family}${isMissing ? " unplaced" : ""}`, "data-op": op.name }, [
    svg("rect", { ...box, rx: 4 }),
    svg("text", { x: centre(box).x, y: box.y + OP_HEIGHT / 2 + 3.8 }, [labelOf(op)]),
  ]);
}
