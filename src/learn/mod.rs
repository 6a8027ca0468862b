//! What a deadlock teaches, as `forbid` clauses. docs/deadlocks.md is the manual.
//!
//! `cycle` decides which of a mapping's decisions are to blame, and whether that is proved. `facts` writes them down.

mod cycle;
mod facts;

use loom_model::Mapping;
use loom_simulation::Wait;

use self::cycle::Cycle;
use self::facts::{Facts, forbid};

const GUESS_WEIGHT: u32 = 1;
const WISH_WEIGHT: u32 = 1000;

/// A no-good that is sound, and perhaps a guess beside it. Both exclude the mapping that deadlocked.
///
/// Sound means that the launch fails to finish on every mapping that the no-good excludes, of this graph on this fabric.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Lesson {
    kernel: String,
    proved: Facts,
    /// Why `proved` is sound, if it is less than the whole mapping.
    proof: Option<String>,
    /// Some of the decisions in `proved`, with what they mean in words.
    guess: Option<(Facts, String)>,
}

impl Lesson {
    /// `wait_cycle` is that of a deadlock on `mapping`, which is legal. It may be empty.
    pub fn new(mapping: &Mapping, wait_cycle: &[Wait]) -> Self {
        let ((elastic, decisions), all) = (mapping.decisions(), Facts::of(mapping));
        let circuit = elastic.circuit(&decisions).ok().filter(|_| !wait_cycle.is_empty());
        let cycle = circuit.as_ref().map(|circuit| Cycle {
            waits: wait_cycle,
            elastic: &elastic,
            solution: &decisions.solution,
            circuit,
            all: &all,
        });
        let (proved, proof) = cycle.as_ref().and_then(Cycle::proof).unzip();
        let guess = cycle.filter(|_| proved.is_none()).map(|cycle| cycle.guess());
        Self { kernel: mapping.graph.name.clone(), proved: proved.unwrap_or(all), proof, guess }
    }

    /// Whether the sound no-good is over the wait cycle, and not over the whole mapping.
    pub fn is_over_cycle(&self) -> bool {
        self.proof.is_some()
    }

    /// The sound no-good and the guess, which has a weight, as TOML with comments.
    pub fn clauses(&self) -> String {
        let guess = self.guess.iter().map(|(facts, words)| {
            let comment = comment(&format!("A guess, not proved: it deadlocks whenever {words}."));
            format!("{comment}{}\n", forbid(&self.kernel, Some(GUESS_WEIGHT), &facts.to_string()))
        });
        String::from_iter(guess.chain([self.without_guess()]))
    }

    pub(crate) fn without_guess(&self) -> String {
        let proved = match &self.proof {
            Some(proof) => format!("Proved: it deadlocks on every mapping with these decisions, since {proof}."),
            None => "Proved: it deadlocks on this one mapping, with any tags.".into(),
        };
        comment(&proved) + &self.sound()
    }

    pub(crate) fn sound(&self) -> String {
        forbid(&self.kernel, None, &self.proved.to_string())
    }

    /// The guess as a hard clause. It implies the sound one, which is far larger and so is left out.
    pub(crate) fn insisting(&self) -> String {
        self.guess.as_ref().map_or_else(|| self.sound(), |(facts, _)| forbid(&self.kernel, None, &facts.to_string()))
    }

    pub(crate) fn has_guess(&self) -> bool {
        self.guess.is_some()
    }

    /// What is to blame, as the end of a sentence.
    pub(crate) fn cause(&self) -> Option<String> {
        let guessed = self.guess.as_ref().map(|(_, words)| format!("perhaps since {words}"));
        self.proof.as_ref().map(|proof| format!("since {proof}")).or(guessed)
    }
}

/// A clause with a weight, which only this mapping meets. It outweighs any number of guesses that a run makes.
pub(crate) fn wish_for(mapping: &Mapping) -> String {
    let forbid = forbid(&mapping.graph.name, Some(WISH_WEIGHT), "");
    format!("{forbid}[[forbid.forbid]]\n{}", Facts::of(mapping))
}

/// The clauses without which a search might choose a graph that lacks the ops that lessons name.
pub(crate) fn expansions(mapping: &Mapping) -> String {
    let (kernel, ops) = (facts::quoted(&mapping.graph.name), mapping.graph.surplus.iter());
    ops.map(|op| format!("[[expand]]\nkernel = {kernel}\nop = {}\n", facts::quoted(op))).collect()
}

/// Text as lines of TOML comment. It may hold users' names, which must not end a line.
pub(crate) fn comment(text: &str) -> String {
    const LINE_CHARS: usize = 116;
    let mut lines = vec![String::from("#")];
    for word in text.split(|it: char| it == ' ' || it.is_control()) {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < LINE_CHARS => line.extend([" ", word]),
            _ => lines.push(format!("# {word}")),
        }
    }
    lines.join("\n") + "\n"
}
