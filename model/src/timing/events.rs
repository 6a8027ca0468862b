//! A timed marked graph, and its slowest cycle.

/// Occurrence k of one event comes at least `cycles` after occurrence k - `lag` of another.
#[derive(Clone, Copy, Debug)]
pub struct Arc {
    pub from: usize,
    pub to: usize,
    pub cycles: i64,
    pub lag: i64,
    /// A buffer that, if it is on, adds a cycle and this much lag.
    pub optional: Option<(usize, u32)>,
}

#[derive(Clone, Default)]
pub struct Events {
    pub count: usize,
    pub arcs: Vec<Arc>,
}

/// A cycle of events: so many cycles for so many iterations.
pub struct Cycle {
    pub cycles: i64,
    pub lag: i64,
    /// In order. There are none if nothing is slower than an iteration a cycle.
    pub arcs: Vec<usize>,
}

impl Cycle {
    pub fn ratio(&self) -> f64 {
        self.cycles as f64 / self.lag as f64
    }
}

impl Events {
    pub fn new(count: usize) -> Self {
        Self { count, arcs: Vec::new() }
    }

    pub fn add(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    /// Occurrence k of `to` comes at least `cycles` after occurrence k - `lag` of `from`.
    pub fn order(&mut self, from: usize, to: usize, cycles: u32, lag: i64) {
        self.arcs.push(Arc { from, to, cycles: cycles.into(), lag, optional: None });
    }

    pub fn slowest_cycle(&self) -> Cycle {
        self.schedule().0
    }

    /// The slowest cycle, and the earliest time of each event at that pace, in units of one over the cycle's lag.
    ///
    /// It raises a guess to the ratio of any cycle that exceeds it, until none does.
    pub fn schedule(&self) -> (Cycle, Vec<i128>) {
        let mut slowest = Cycle { cycles: 1, lag: 1, arcs: Vec::new() };
        loop {
            match self.longest_paths(&slowest) {
                (_, Some(slower)) if slower.lag > 0 => slowest = slower,
                (times, _) => return (slowest, times),
            }
        }
    }

    /// A cycle that takes longer than its iterations do at this interval. Arcs may have any sign.
    pub(crate) fn cycle_slower_than(&self, ii: u32) -> Option<Cycle> {
        self.longest_paths(&Cycle { cycles: ii.into(), lag: 1, arcs: Vec::new() }).1
    }

    /// Bellman-Ford. A cycle among the best arcs found is slower than the guess.
    fn longest_paths(&self, guess: &Cycle) -> (Vec<i128>, Option<Cycle>) {
        let (mut longest, mut best_arc) = (vec![0_i128; self.count], vec![None::<usize>; self.count]);
        loop {
            let mut changed = false;
            for (index, arc) in self.arcs.iter().enumerate() {
                let weight =
                    i128::from(arc.cycles) * i128::from(guess.lag) - i128::from(arc.lag) * i128::from(guess.cycles);
                if longest[arc.from] + weight > longest[arc.to] {
                    (longest[arc.to], best_arc[arc.to], changed) = (longest[arc.from] + weight, Some(index), true);
                }
            }
            if !changed {
                return (longest, None);
            }
            if let Some(start) = self.event_on_cycle(&best_arc) {
                let before = |&arc: &usize| best_arc[self.arcs[arc].from].filter(|_| self.arcs[arc].from != start);
                let mut arcs = Vec::from_iter(std::iter::successors(best_arc[start], before));
                arcs.reverse();
                let sum = |part: fn(&Arc) -> i64| arcs.iter().map(|&arc| part(&self.arcs[arc])).sum();
                return (longest, Some(Cycle { cycles: sum(|arc| arc.cycles), lag: sum(|arc| arc.lag), arcs }));
            }
        }
    }

    fn event_on_cycle(&self, best_arc: &[Option<usize>]) -> Option<usize> {
        let mut walk_of = vec![None; best_arc.len()];
        (0..best_arc.len()).find_map(|walk| {
            let mut event = walk;
            while walk_of[event].is_none() {
                walk_of[event] = Some(walk);
                event = self.arcs[best_arc[event]?].from;
            }
            (walk_of[event] == Some(walk)).then_some(event)
        })
    }
}
