//! A timed marked graph, and its slowest cycle.
//!
//! An arc says that occurrence k of one event comes at least `cycles` after occurrence k - `lag` of another.

pub(super) struct Events {
    count: usize,
    arcs: Vec<Arc>,
}

#[derive(Clone, Copy)]
struct Arc {
    from: usize,
    to: usize,
    cycles: i64,
    lag: i64,
}

#[derive(Clone, Copy)]
pub(super) struct Buffer {
    push: usize,
    pop: usize,
    latency: u32,
}

impl Events {
    pub(super) fn new(count: usize) -> Self {
        Self { count, arcs: Vec::new() }
    }

    pub(super) fn add(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    pub(super) fn order(&mut self, from: usize, to: usize, cycles: u32, lag: i64) {
        self.arcs.push(Arc { from, to, cycles: cycles.into(), lag });
    }

    /// A slot is free again a cycle after its token has left.
    pub(super) fn buffer(&mut self, push: usize, latency: u32, slots: u32) -> Buffer {
        let pop = self.add();
        self.order(pop, push, 1, slots.into());
        Buffer { push, pop, latency }
    }

    /// A token leaves once every reader has it, and only then do they see the next.
    pub(super) fn reads(&mut self, buffer: Buffer, reader: usize, lag: i64) {
        self.order(buffer.push, reader, buffer.latency, lag);
        self.order(reader, buffer.pop, 0, -lag);
        self.order(buffer.pop, reader, 1, lag + 1);
    }

    /// Raises a guess to the ratio of any cycle that exceeds it, until none does.
    pub(super) fn greatest_ratio(&self) -> f64 {
        let (mut cycles, mut lag) = (1, 1);
        while let Some(slower) = self.cycle_slower_than(cycles, lag).filter(|&(_, lag)| lag > 0) {
            (cycles, lag) = slower;
        }
        cycles as f64 / lag as f64
    }

    /// Bellman-Ford for longest paths. A cycle among the best arcs found is one of positive weight.
    fn cycle_slower_than(&self, cycles: i64, lag: i64) -> Option<(i64, i64)> {
        let mut longest = vec![0_i128; self.count];
        let mut best_arc = vec![None::<Arc>; self.count];
        loop {
            let mut changed = false;
            for &arc in &self.arcs {
                let weight = i128::from(arc.cycles) * i128::from(lag) - i128::from(arc.lag) * i128::from(cycles);
                if longest[arc.from] + weight > longest[arc.to] {
                    (longest[arc.to], best_arc[arc.to], changed) = (longest[arc.from] + weight, Some(arc), true);
                }
            }
            if !changed {
                return None;
            }
            if let Some(start) = event_on_cycle(&best_arc) {
                let arcs =
                    std::iter::successors(best_arc[start], |arc| best_arc[arc.from].filter(|_| arc.from != start));
                return Some(arcs.fold((0, 0), |(cycles, lag), arc| (cycles + arc.cycles, lag + arc.lag)));
            }
        }
    }
}

fn event_on_cycle(best_arc: &[Option<Arc>]) -> Option<usize> {
    let mut walk_of = vec![None; best_arc.len()];
    (0..best_arc.len()).find_map(|walk| {
        let mut event = walk;
        while walk_of[event].is_none() {
            walk_of[event] = Some(walk);
            event = best_arc[event]?.from;
        }
        (walk_of[event] == Some(walk)).then_some(event)
    })
}
