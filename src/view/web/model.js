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
  const edits = page.change?.edits ?? [];
  const haunting = [...edits.keys()].filter((edit) => edits[edit].ghostBlock !== null);
  /** @type {(list: (edit: Edit) => number | number[] | null) => Set<number>} */
  const named = (list) => new Set(edits.flatMap((edit) => list(edit) ?? []));
  const outagesBy = (/** @type {"block" | "link"} */ key) => {
    const found = page.outages.filter((it) => it[key] !== null);
    return new Map([...grouped(found, (it) => Number(it[key]))].map(([at, all]) => [at, all.map((it) => it.name)]));
  };
  return {
    ...graph,
    page,
    links,
    blocks: fabric.blocks,
    tenants: grouped(placed, (op) => Number(graph.ops[op].block)),
    buffered: new Set(fabric.buffered),
    edits,
    ghosts: grouped(haunting, (edit) => Number(edits[edit].ghostBlock)),
    edited: {
      ops: named((it) => it.op),
      nets: named((it) => it.net),
      links: named((it) => it.links),
      ghostLinks: named((it) => it.ghostLinks),
    },
    outOfOrder: { blocks: outagesBy("block"), links: outagesBy("link") },
    part: (block) => fabric.parts[fabric.blocks[block].part],
  };
}

/**
 * What a block's card lists: its ops, and then the ghosts of those that the other side has there.
 * @type {(model: Model, block: number) => Focus[]}
 */
export const linesOf = ({ tenants, ghosts }, block) => [
  ...(tenants.get(block) ?? []).map((index) => /** @type {Focus} */ ({ kind: "op", index })),
  ...(ghosts.get(block) ?? []).map((index) => /** @type {Focus} */ ({ kind: "edit", index })),
];

/** The nets that an op produces. @type {(model: Model, op: number) => number[]} */
export const resultsOf = ({ nets }, op) => [...nets.keys()].filter((net) => nets[net].source === op);

/** The nets that an op reads. @type {(model: Model, op: number) => number[]} */
export const operandsOf = ({ nets }, op) =>
  [...nets.keys()].filter((net) => nets[net].sinks.some((sink) => sink.op === op));
