//! What a solve may spend, and how it can end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// A reason from outside to end work early: a deadline, or a flag that a signal handler sets.
///
/// It is the only way in which a clock reaches a solver, and it can only turn a result into [`Unknown::Stopped`].
#[derive(Clone, Debug, Default)]
pub struct Stop {
    pub interrupted: Arc<AtomicBool>,
    pub deadline: Option<Instant>,
}

impl Stop {
    pub fn is_due(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed) || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Runs `work`, and calls `interrupt` from another thread for as long as the stop is due.
    pub(crate) fn watching<T>(&self, interrupt: impl Fn() + Send, work: impl FnOnce() -> T) -> T {
        let (running, finished) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                while finished.recv_timeout(Duration::from_millis(10)) == Err(mpsc::RecvTimeoutError::Timeout) {
                    if self.is_due() {
                        interrupt();
                    }
                }
            });
            let _running = running;
            work()
        })
    }
}

/// What one solve may spend.
#[derive(Clone, Copy, Debug)]
pub struct Budget<'a> {
    /// Deterministic work, in SAT conflicts. Each adapter converts this to its own solver's counter.
    pub work: u32,
    pub stop: &'a Stop,
}

impl Budget<'_> {
    /// Why a solver gave up.
    pub(crate) fn spent(self) -> Unknown {
        if self.stop.is_due() { Unknown::Stopped } else { Unknown::OutOfWork }
    }
}

/// How a solve ended. `Why` is the evidence that comes with infeasibility, such as a core.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome<Solution, Why = ()> {
    /// A solution that is proved best.
    Optimal(Solution),
    /// A solution; if there is an objective, better ones may exist.
    Feasible(Solution),
    Infeasible(Why),
    /// Nothing is claimed.
    Unknown(Unknown),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unknown {
    #[error("the work budget ran out")]
    OutOfWork,
    #[error("the solve was stopped")]
    Stopped,
    #[error("the solver failed: {0}")]
    Failed(String),
}

impl<Solution, Why> Outcome<Solution, Why> {
    pub fn solution(self) -> Option<Solution> {
        match self {
            Self::Optimal(solution) | Self::Feasible(solution) => Some(solution),
            Self::Infeasible(_) | Self::Unknown(_) => None,
        }
    }

    pub fn map<Other>(self, convert: impl FnOnce(Solution) -> Other) -> Outcome<Other, Why> {
        match self {
            Self::Optimal(solution) => Outcome::Optimal(convert(solution)),
            Self::Feasible(solution) => Outcome::Feasible(convert(solution)),
            Self::Infeasible(why) => Outcome::Infeasible(why),
            Self::Unknown(why) => Outcome::Unknown(why),
        }
    }

    pub(crate) fn failed(cause: impl ToString) -> Self {
        Self::Unknown(Unknown::Failed(cause.to_string()))
    }
}
