// results.json, as far as the report reads it. docs/results.md describes it.

interface SweepResults {
  plan: string;
  search: string;
  space: number;
  cost_table: string;
  axes: { name: string; values: (string | number)[] }[];
  objectives: string[];
  metrics: Metric[];
  limits: Record<string, number | undefined>;
  kernels: { name: string; weight: number; file: string }[];
  points: DesignPoint[];
}

interface Metric {
  name: string;
  unit: string;
  maximised: boolean;
}

interface Figure {
  value: number;
  basis: "bounded" | "estimated" | "simulated" | "counted" | "synthesised";
}

interface DesignPoint {
  point: number;
  axes: (string | number)[];
  hardware: string | null;
  outcome: string;
  pareto: boolean;
  could_reach_front: boolean;
  reason: string | null;
  limit: string | null;
  clock_mhz: number | null;
  figures: Record<string, Figure | undefined>;
  area_by_kind: Record<string, number> | null;
  synthesised: { area: number; clock_mhz: number; power: number } | null;
  folder: string | null;
  kernels: KernelOnPoint[];
}

interface KernelOnPoint {
  outcome: string;
  reason: string | null;
  cycles: Figure | null;
  cycles_bound: number | null;
  ii: number | null;
  ii_bound: number | null;
  limit: string | null;
  explanation: string | null;
}

/** Makes a point the one that is shown in detail. */
type Choose = (point: DesignPoint) => void;
