// The data of a page, as the Rust beside this folder writes it, and the types that the scripts share.
// A number that stands for an op, a net, a block, a stage or a link is its index in their list.

type Fact = [label: string, value: string];

interface Page {
  title: string;
  status: "fabric" | "verified" | "illegal" | "infeasible" | "unproved";
  facts: Fact[];
  notes: { label: string; text: string; ops: number[]; blocks: string[] }[];
  intervals: Interval[];
  graph: { ops: Op[]; nets: Net[]; loops: Loop[]; fused: number[][] };
  fabric: {
    parts: Part[];
    blocks: Block[];
    stages: [name: string, part: number][];
    buffered: number[];
    linkTypes: LinkType[];
    links: [name: string | null, from: number, to: number, type: number, stages: number[]][];
  };
}

interface Interval {
  source: string | null;
  is_innermost: boolean;
  ii: number;
  ii_bound: number;
  limit: "nothing" | "recurrence" | "buffers" | "sharing";
  critical: string[];
  explanation: string;
}

interface Op {
  name: string;
  does: string | null;
  class: string | null;
  operands: string[];
  source: string | null;
  loop: number | null;
  home: string | null;
  site: string | null;
  block: number | null;
  row: number | null;
}

interface Loop {
  parent: number | null;
  source: string | null;
  trips: number | null;
}

interface Net {
  name: string;
  source: number;
  sinks: Sink[];
  hops: [link: number, tag: number | null][];
  buffers: number[];
}

interface Sink {
  op: number;
  isCarried: boolean;
  path: number[];
}

interface Part {
  kind: "host" | "pe" | "switch" | "memory" | "stage";
  title: string;
  isTemporal: boolean;
  abilities: string[];
  facts: Fact[];
}

interface Block {
  name: string;
  part: number;
  at: [x: number, y: number] | null;
}

interface LinkType {
  role: "wire" | "ports" | "inner";
  room: number;
  bits: number | null;
  tags: number;
  delay: number | null;
}

interface Link {
  name: string;
  from: number;
  to: number;
  type: LinkType;
  stages: number[];
  users: { net: number; tag: number | null }[];
}

/** The page, with the tables that lead back from hardware to the graph. */
interface Model extends Readonly<Page["graph"]> {
  page: Page;
  blocks: Block[];
  links: Link[];
  /** For each block, its ops in the order of their rows. */
  tenants: Map<number, number[]>;
  buffered: Set<number>;
  part(block: number): Part;
}

/** What the user points at. A loop is one of the page's intervals. */
interface Focus {
  kind: "op" | "net" | "link" | "component" | "loop" | "note";
  index: number;
}

/** What a focus lights up. */
interface Marks {
  ops: Set<number>;
  sinks: Set<Sink>;
  /** With the tags that the marked nets have there. */
  links: Map<number, number[]>;
  blocks: Set<number>;
}

interface Controls {
  hover(focus: Focus | null): void;
  pin(focus: Focus | null): void;
  /** Pins it, and brings it into view. */
  visit(focus: Focus): void;
}

interface Pane {
  mark(marks: Marks | null): void;
  /** Brings what is marked into view. */
  reveal(): void;
}

interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

interface Box extends Point, Size {}
