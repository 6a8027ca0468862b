// All that is known of the focus, in words. Names lead to the things that they name.

import { operandsOf, resultsOf } from "./model.js";
import { html } from "./support.js";

/** @typedef {[label: string, value: Node | string | null]} Row */
/** @typedef {(kind: Focus["kind"], index: number, name: string) => HTMLElement} Refer */

/** @type {(model: Model, controls: Controls, focus: Focus) => HTMLElement[]} */
export function detailsOf(model, controls, { kind, index }) {
  /** @type {Refer} */
  const refer = (toKind, toIndex, name) => {
    const button = html("button", { class: "reference" }, [name]);
    button.addEventListener("click", () => controls.visit({ kind: toKind, index: toIndex }));
    return button;
  };
  const describe = {
    op: ofOp,
    net: ofNet,
    link: ofLink,
    component: ofBlock,
    loop: ofLoop,
    edit: ofEdit,
    note: () => [],
  };
  return describe[kind](model, refer, index);
}

/** @type {(name: string, what: string) => HTMLElement} */
const heading = (name, what) => html("h3", {}, [html("code", {}, [name]), " ", html("span", {}, [what])]);

/** Rows without a value are left out. @type {(rows: Row[]) => HTMLElement} */
const table = (rows) =>
  html(
    "dl",
    {},
    rows.flatMap(([label, value]) => (value ? [html("dt", {}, [label]), html("dd", {}, [value])] : [])),
  );

/** @type {(items: (Node | string)[][]) => HTMLElement | null} */
const list = (items) =>
  items.length > 0
    ? html(
        "ul",
        {},
        items.map((item) => html("li", {}, item)),
      )
    : null;

/** @type {(names?: string[]) => HTMLElement | null} */
const plainList = (names = []) => list(names.map((name) => [name]));

/** @type {(label: string, number: number | null) => (Node | string)[]} */
const badge = (label, number) =>
  number === null ? [] : [" ", html("span", { class: "badge" }, [`${label} ${number}`])];

/** @type {(model: Model, refer: Refer, op: number) => (Node | string)[]} */
function placedOp({ ops }, refer, op) {
  const { name, site, row } = ops[op];
  return [refer("op", op, name), ...(site === null ? [] : [" ", html("small", {}, [site])]), ...badge("row", row)];
}

/** @type {(model: Model, refer: Refer, index: number) => HTMLElement[]} */
function ofOp(model, refer, index) {
  const { name, does, operands, source, loop, home, site, block, row, cycle } = model.ops[index];
  const partners = model.fused
    .filter((group) => group.includes(index))
    .flat()
    .filter((op) => op !== index);
  const nets = new Map(operandsOf(model, index).map((net) => [model.nets[net].name, net]));
  const operand = (/** @type {string} */ text) => [nets.has(text) ? refer("net", Number(nets.get(text)), text) : text];
  const rows = table([
    ["Source", source],
    ["Loop", loop === null ? null : model.loops[loop].source],
    ["Site", site !== null && block !== null ? refer("component", block, site) : "not placed"],
    ["Context", row === null ? null : `row ${row}`],
    ["Cycle", cycle === null ? null : `${cycle}`],
    ["Memory", home],
    ["Fused with", list(partners.map((op) => [refer("op", op, model.ops[op].name)]))],
    ["Operands", list(operands.map(operand))],
  ]);
  return [heading(name, does ?? "op"), rows, ...resultsOf(model, index).flatMap((net) => ofNet(model, refer, net))];
}

/** @type {(model: Model, refer: Refer, index: number) => HTMLElement[]} */
function ofNet(model, refer, index) {
  const { name, source, sinks, hops, buffers } = model.nets[index];
  // A file may list a route in any order.
  const [tags, outwards] = [new Map(hops), sinks.flatMap((sink) => sink.path)];
  const route = [...new Set([...outwards, ...tags.keys()])].filter((link) => tags.has(link));
  const hop = (/** @type {number} */ link) => [
    refer("link", link, model.links[link].name),
    ...badge("tag", tags.get(link) ?? null),
  ];
  const rows = table([
    ["Source", model.ops[source].source],
    ["From", list([placedOp(model, refer, source)])],
    ["To", list(sinks.map((sink) => placedOp(model, refer, sink.op)))],
    ["Links", list(route.map(hop)) ?? "none"],
    ["FIFOs on", list(buffers.map((stage) => [model.page.fabric.stages[stage][0]]))],
  ]);
  return [heading(name, "net"), rows];
}

/** @type {(model: Model, refer: Refer, index: number) => HTMLElement[]} */
function ofLink({ links, blocks, nets, buffered, outOfOrder, page }, refer, index) {
  const { name, from, to, type, stages, users } = links[index];
  const stage = (/** @type {number} */ it) => {
    const { title, facts } = page.fabric.parts[page.fabric.stages[it][1]];
    const words = [title, ...facts.map(([label, value]) => `${label.toLowerCase()} ${value}`)].join(", ");
    const state = buffered.has(it) ? [" ", html("span", { class: "badge" }, ["on"])] : [];
    return [page.fabric.stages[it][0], ...state, " ", html("small", {}, [words])];
  };
  const rows = table([
    ["Out of order", plainList(outOfOrder.links.get(index))],
    ["From", refer("component", from, blocks[from].name)],
    ["To", refer("component", to, blocks[to].name)],
    ["Load", `${users.length} of ${type.room}`],
    ["Nets", list(users.map(({ net, tag }) => [refer("net", net, nets[net].name), ...badge("tag", tag)]))],
    ["Bits", type.bits === null ? null : String(type.bits)],
    ["Tag values", type.tags > 0 ? String(type.tags) : null],
    ["Delay", type.delay === null ? null : String(type.delay)],
    ["Stages", list(stages.map(stage))],
  ]);
  return [heading(name, type.role === "ports" ? "ports" : type.tags > 0 ? "tagged link" : "link"), rows];
}

/** @type {(model: Model, refer: Refer, index: number) => HTMLElement[]} */
function ofBlock(model, refer, index) {
  const [{ name, at }, { title, facts, kind }] = [model.blocks[index], model.part(index)];
  const arriving = kind === "switch" ? model.links.filter((link) => link.to === index) : [];
  const nets = new Set(arriving.flatMap((link) => link.users.map((user) => user.net)));
  const rows = table([
    ["Out of order", plainList(model.outOfOrder.blocks.get(index))],
    ["Ops", list((model.tenants.get(index) ?? []).map((op) => placedOp(model, refer, op)))],
    ["Nets", list([...nets].map((net) => [refer("net", net, model.nets[net].name)]))],
    ["Position", at && at.join(", ")],
    ...facts,
  ]);
  return [heading(name, title), rows];
}

/** @type {(model: Model, refer: Refer, index: number) => HTMLElement[]} */
function ofLoop(model, refer, index) {
  const {
    source,
    ii,
    ii_bound: bound,
    limit,
    explanation,
    critical,
    is_innermost: isInnermost,
  } = model.page.intervals[index];
  const ops = critical.map((name) => model.ops.findIndex((op) => op.name === name));
  const [setBy, interval] = model.page.is_scheduled ? ["Bound set by", "II"] : ["Set by", "Estimated II"];
  return [
    heading(source ?? "graph", isInnermost ? "loop" : "outer loop"),
    html("p", {}, [limit === "nothing" ? `No limit: ${explanation}.` : `${setBy} ${explanation}.`]),
    table([
      [interval, String(ii)],
      ["Bound", String(bound)],
      ["Critical", list(ops.map((op) => placedOp(model, refer, op)))],
    ]),
  ];
}

/** @type {(model: Model, refer: Refer, index: number) => HTMLElement[]} */
function ofEdit(model, refer, index) {
  const { verb, name, before, after, op, net } = model.edits[index];
  const rows = table([
    [verb === "rerouted" ? "Only before" : "Before", plainList(before) ?? "none"],
    [verb === "rerouted" ? "Only after" : "After", plainList(after) ?? "none"],
  ]);
  const subject = op !== null ? ofOp(model, refer, op) : net !== null ? ofNet(model, refer, net) : [];
  return [heading(name, verb), rows, ...subject];
}
