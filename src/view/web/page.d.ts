// The data of a page, as the Rust beside this folder writes it, and the types that the scripts share.
// A number that stands for an op, a net, a block, a stage or a link is its index in their list.

type Fact = [label: string, value: string];

/** The data is a list of one of these, of the two before and after a change, or of a system and its modules. */
interface Page {
  title: string;
  status: "fabric" | "verified" | "illegal" | "infeasible" | "unproved";
  facts: Fact[];
  notes: { label: string; text: string; ops: number[]; blocks: string[] }[];
  intervals: Interval[];
  is_scheduled: boolean;
  graph: { ops: Op[]; nets: Net[]; loops: Loop[]; fused: number[][] };
  fabric: {
    parts: Part[];
    blocks: Block[];
    stages: [name: string, part: number][];
    buffered: number[];
    linkTypes: LinkType[];
    links: [name: string | null, from: number, to: number, type: number, stages: number[]][];
  };
  outages: Outage[];
  change: Change | null;
  tab: string | null;
}

/** A site, a resource or a component that is out of order. It is all or part of a block, or else is on a link. */
interface Outage {
  name: string;
  block: number | null;
  link: number | null;
}

interface Change {
  side: "before" | "after";
  /** The same on both sides, but for where they are drawn. */
  edits: Edit[];
  /** All the other differences. */
  others: { heading: string; items: string[] }[];
}

/** An op or a net that is not where the other side has it. Its ghost is where that is, in this side's fabric. */
interface Edit {
  verb: "moved" | "added" | "removed" | "rerouted";
  name: string;
  /** Its site, or those of its links that the other side's route lacks. */
  before: string[];
  after: string[];
  op: number | null;
  net: number | null;
  links: number[];
  ghostBlock: number | null;
  ghostLinks: number[];
}

interface Interval {
  source: string | null;
  is_innermost: boolean;
  ii: number;
  ii_bound: number;
  limit: "nothing" | "recurrence" | "buffers" | "sharing" | "ops" | "memory" | "routing";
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
  cycle: number | null;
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
  edits: Edit[];
  /** For each block, the edits whose ghosts it has. */
  ghosts: Map<number, number[]>;
  /** The ops, nets and links that edits name. */
  edited: Record<"ops" | "nets" | "links" | "ghostLinks", Set<number>>;
  /** The names of the outages on each. */
  outOfOrder: Record<"blocks" | "links", Map<number, string[]>>;
  part(block: number): Part;
}

/** What the user points at. A loop is one of the page's intervals. */
interface Focus {
  kind: "op" | "net" | "link" | "component" | "loop" | "note" | "edit";
  index: number;
}

/** What a focus lights up. */
interface Marks {
  ops: Set<number>;
  sinks: Set<Sink>;
  /** With the tags that the marked nets have there. */
  links: Map<number, number[]>;
  blocks: Set<number>;
  /** The edits whose ghosts are marked. */
  ghosts: Set<Edit>;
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
  viewport: import("./viewport.js").Viewport;
}

interface Side {
  panes: Pane[];
  /** The URL fragment that leads to this side, and to what is pinned. */
  fragment(): string;
  follow(fragment: string): void;
  unpin(): void;
  /** Pins what the other side has pinned, and looks where it looks. */
  takeOver(other: Side): void;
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
