// What can be pointed at: its name, how it is found, and what it lights up.

import { resultsOf } from "./model.js";
import { entry } from "./support.js";

/** @type {(model: Model, focus: Focus) => Marks} */
export function marksOf(model, { kind, index }) {
  /** @type {Marks} */
  const marks = { ops: new Set(), sinks: new Set(), links: new Map(), blocks: new Set(), ghosts: new Set() };
  const markOp = (/** @type {number} */ op) => {
    marks.ops.add(op);
    model.edits.filter((edit) => edit.op === op).forEach((edit) => marks.ghosts.add(edit));
    resultsOf(model, op).forEach((net) => markNet(model, marks, net));
  };
  if (kind === "op") {
    markOp(index);
  } else if (kind === "net") {
    markNet(model, marks, index);
  } else if (kind === "link") {
    marks.links.set(index, []);
    model.links[index].users.forEach(({ net }) => markNet(model, marks, net));
  } else if (kind === "component") {
    marks.blocks.add(index);
    model.tenants.get(index)?.forEach(markOp);
  } else if (kind === "loop") {
    markCycle(model, marks, model.page.intervals[index]);
  } else if (kind === "edit") {
    const edit = model.edits[index];
    marks.ghosts.add(edit);
    if (edit.op !== null) marks.ops.add(edit.op);
    if (edit.net !== null) markNet(model, marks, edit.net);
  } else {
    const { ops, blocks } = model.page.notes[index];
    const names = new Set(blocks);
    marks.ops = new Set(ops);
    marks.blocks = new Set([...model.blocks.keys()].filter((block) => names.has(model.blocks[block].name)));
  }
  for (const op of marks.ops) {
    const { block } = model.ops[op];
    if (block !== null) marks.blocks.add(block);
  }
  return marks;
}

/**
 * Without `sinks` it marks the whole route, with any stray links.
 * @type {(model: Model, marks: Marks, net: number, sinks?: Sink[]) => void}
 */
function markNet(model, marks, net, sinks) {
  const { source, hops, sinks: all } = model.nets[net];
  const tags = new Map(hops);
  marks.ops.add(source);
  if (!sinks) model.edits.filter((edit) => edit.net === net).forEach((edit) => marks.ghosts.add(edit));
  for (const sink of sinks ?? all) {
    marks.sinks.add(sink);
    marks.ops.add(sink.op);
  }
  for (const link of [...(sinks ? [] : tags.keys()), ...(sinks ?? all).flatMap((sink) => sink.path)]) {
    const [known, tag] = [entry(marks.links, link, () => []), tags.get(link) ?? null];
    if (tag !== null && !known.includes(tag)) known.push(tag);
  }
}

/**
 * A cycle that full buffers close runs against some of its nets. Ops that take turns form no cycle.
 * @type {(model: Model, marks: Marks, interval: Interval) => void}
 */
function markCycle(model, marks, { critical, limit }) {
  const cycle = critical.map((name) => model.ops.findIndex((op) => op.name === name));
  marks.ops = new Set(cycle);
  if (["sharing", "ops", "memory"].includes(limit)) return;
  /** @type {(from: number, to: number) => void} */
  const markStep = (from, to) => {
    for (const net of resultsOf(model, from)) {
      markNet(
        model,
        marks,
        net,
        model.nets[net].sinks.filter((sink) => sink.op === to),
      );
    }
  };
  cycle.forEach((op, position) => {
    const next = cycle[(position + 1) % cycle.length];
    markStep(op, next);
    if (limit === "buffers" || limit === "routing") markStep(next, op);
  });
}

/** @type {(model: Model) => Record<Focus["kind"], {name: string}[]>} */
function namedThings({ ops, nets, blocks, links, edits, page }) {
  const numbered = (/** @type {unknown[]} */ items) => items.map((_, index) => ({ name: String(index) }));
  const [loop, note] = [numbered(page.intervals), numbered(page.notes)];
  return { op: ops, net: nets, component: blocks, link: links, loop, note, edit: numbered(edits) };
}

/** The URL fragment that pins a focus, such as `#net=load_a`. @type {(model: Model, focus: Focus | null) => string} */
export function fragmentOf(model, focus) {
  const fields = new URLSearchParams(model.page.change?.side === "before" ? { side: "before" } : {});
  if (focus) fields.set(focus.kind, namedThings(model)[focus.kind][focus.index].name);
  return `#${fields}`;
}

/** @type {(model: Model, fragment: string) => Focus | null} */
export function focusIn(model, fragment) {
  const wanted = new URLSearchParams(fragment.slice(1));
  for (const [kind, things] of Object.entries(namedThings(model))) {
    const index = wanted.has(kind) ? things.findIndex(({ name }) => name === wanted.get(kind)) : -1;
    if (index >= 0) return { kind: /** @type {Focus["kind"]} */ (kind), index };
  }
  return null;
}

/**
 * Whatever has the text in its name, exact matches first. A FIFO or a boundary leads to its link.
 * @type {(model: Model, text: string) => (Focus & {name: string})[]}
 */
export function search(model, text) {
  const [wanted, things] = [text.toLowerCase(), namedThings(model)];
  /** @type {(Focus & {name: string})[][]} */
  const [exact, others] = [[], []];
  /** @type {(kind: Focus["kind"], index: number, name: string) => void} */
  const consider = (kind, index, name) => {
    const folded = name.toLowerCase();
    if (folded.includes(wanted)) (folded === wanted ? exact : others).push({ kind, index, name });
  };
  for (const kind of /** @type {const} */ (["op", "net", "component"])) {
    things[kind].forEach(({ name }, index) => consider(kind, index, name));
  }
  model.links.forEach(({ name, stages, type }, index) => {
    if (type.role !== "ports") consider("link", index, name);
    for (const [stage] of stages.map((it) => model.page.fabric.stages[it])) {
      if (stage !== name) consider("link", index, stage);
    }
  });
  return exact.concat(others);
}
