// From the page's compact data to objects that can be followed both ways.

import { grouped } from "./support.js";

/** @type {(page: Page) => Model} */
export function modelOf(page) {
  const { graph, fabric } = page;
  /** @type {Link[]} */
  const links = fabric.links.map(([own, from, to, typeIndex, stages]) => {
    const type = fabric.linkTypes[typeIndex];
    const ends = () => `${fabric.blocks[from].name} → ${fabric.blocks[to].name}`;
    const name = own ?? (type.role === "ports" ? ends() : fabric.stages[stages[0]][0]);
    return { name, from, to, type, stages, users: [] };
  });
  graph.nets.forEach(({ hops, sinks }, net) => {
    const tags = new Map(hops);
    for (const link of new Set([...tags.keys(), ...sinks.flatMap((sink) => sink.path)])) {
      links[link].users.push({ net, tag: tags.get(link) ?? null });
    }
  });
  const placed = [...graph.ops.keys()].filter((op) => graph.ops[op].block !== null);
  placed.sort((a, b) => (graph.ops[a].row ?? 0) - (graph.ops[b].row ?? 0));
  return {
    ...graph,
    page,
    links,
    blocks: fabric.blocks,
    tenants: grouped(placed, (op) => Number(graph.ops[op].block)),
    buffered: new Set(fabric.buffered),
    part: (block) => fabric.parts[fabric.blocks[block].part],
  };
}

/** The nets that an op produces. @type {(model: Model, op: number) => number[]} */
export const resultsOf = ({ nets }, op) => [...nets.keys()].filter((net) => nets[net].source === op);

/** The nets that an op reads. @type {(model: Model, op: number) => number[]} */
export const operandsOf = ({ nets }, op) =>
  [...nets.keys()].filter((net) => nets[net].sinks.some((sink) => sink.op === op));
