//! Random structured C programs with no undefined behaviour.
//!
//! Integer arithmetic is unsigned wherever it could overflow, divisors and shifts are masked, and every loop is bounded.
//! Subscripts are masked or made of the loop counters, and stay inside the arrays either way.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const HARNESS: &str = include_str!("generator_harness.c");
const INTEGERS: [&str; 6] = ["a", "b", "small", "half", "wide", "seed"];
const REALS: [&str; 2] = ["x", "y"];
/// `p`, `q` and `bytes` may overlap.
const ARRAYS: [&str; 6] = ["p", "q", "bytes", "own", "own", "global"];
const TYPES: [&str; 8] = ["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"];

pub(crate) fn program(seed: u64, kernels: usize) -> String {
    let mut generator = Generator { random: Xoshiro256PlusPlus::seed_from_u64(seed), counters: Vec::new(), loops: 0 };
    let bodies = String::from_iter((0..kernels).map(|number| format!("KERNEL(k{number}, {})\n", generator.block(3))));
    let names = Vec::from_iter((0..kernels).map(|number| format!("k{number}"))).join(", ");
    HARNESS.replace("/* kernels */", &bodies).replace("/* names */", &names)
}

struct Generator {
    random: Xoshiro256PlusPlus,
    /// Those of the enclosing loops. Where a subscript can use them, they are between 0 and 7, as `n` is.
    counters: Vec<String>,
    loops: usize,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.random.random_range(0..bound)
    }

    fn one_of(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).unwrap()
    }

    fn counter(&mut self) -> String {
        let innermost = self.counters.last().filter(|_| self.random.random_bool(0.6));
        innermost.or_else(|| self.counters.choose(&mut self.random)).cloned().unwrap_or_else(|| "n".into())
    }

    fn subscript(&mut self) -> String {
        match self.below(10) {
            8 | 9 => self.pattern(),
            0 => format!("{} & 7", self.integer(1)),
            1 => self.below(3).to_string(),
            2 => format!("{} * 3 + {}", self.counter(), self.counter()),
            3 => format!("{} * {} + {}", self.counter(), self.one_of(&["2", "3", "-1", "-2"]), self.below(3)),
            4 | 5 => format!("{} {}", self.counter(), self.one_of(&["+ 1", "- 1", "+ 2", "+ n"])),
            _ => self.counter(),
        }
    }

    /// A subscript of the kind that takes a solver, which for some bounds and conditions never repeats.
    fn pattern(&mut self) -> String {
        let forms = [
            "I * n + J",
            "I * n + J + 1",
            "J * n + I",
            "I * (n - 1) + J",
            "(I + 1) * n - J",
            "I * J",
            "I * 8 + J",
            "n - 1 - I",
            "I + n",
            "I + n / 2",
            "I ^ 1",
            "I ^ n",
            "I | 1",
            "I / 2",
            "I % 3",
            "(I + 1) & 3",
            "-I",
            "I",
            "I < 3 ? I : I + 1",
            "(int8_t)(I * 64) / 4",
            "(I & 1) * n + I / 2",
        ];
        let [inner, outer] = [0, 1].map(|level| self.counters.iter().rev().nth(level).cloned());
        let (inner, outer) = (inner.unwrap_or("n".into()), outer.unwrap_or("2".into()));
        let (i, j) = if self.below(3) == 0 { (inner, outer) } else { (outer, inner) };
        self.one_of(&forms).replace('I', &i).replace('J', &j)
    }

    /// Loops around a few accesses to one array, so that whether they meet hangs on the details.
    fn nest(&mut self, array: &str, depth: usize) -> String {
        if depth == 0 {
            let (target, relation) = (self.pattern(), self.one_of(&["<", ">=", "==", "!="]));
            let source = if self.below(2) == 0 { target.clone() } else { self.pattern() };
            let guard = match self.below(6) {
                0 => format!("if ({} {relation} {}) ", self.counter(), self.one_of(&["2", "n / 2", "n - 1"])),
                1 => format!("if ({} % 2 {relation} 1) ", self.counter()),
                2 => format!("if ((p[{}] & 3) {relation} 2) ", self.counter()),
                _ => String::new(),
            };
            return format!("{guard}{array}[{target}] = (uint32_t){array}[{source}] * 3 + {};\n", self.counter());
        }
        let (i, raw) = (format!("i{}", self.loops), format!("raw{}", self.loops));
        self.loops += 1;
        self.counters.push(i.clone());
        let body = String::from_iter((0..1 + self.below(4) / 3).map(|_| self.nest(array, depth - 1)));
        self.counters.pop();
        let (first, limit) =
            (self.one_of(&["0", "0", "0", "1", "n / 2"]), self.one_of(&["< n", "< n", "<= n", "< n / 2"]));
        let (ty, seen_as) =
            *[("int", "int"), ("int", "int"), ("long", "long"), ("unsigned", "int"), ("uint64_t", "long")]
                .choose(&mut self.random)
                .unwrap();
        format!("for ({ty} {raw} = {first}; {raw} {limit}; ++{raw}) {{ {seen_as} {i} = {raw};\n{body}}}\n")
    }

    fn element(&mut self) -> String {
        format!("{}[{}]", self.one_of(&ARRAYS), self.subscript())
    }

    fn integer(&mut self, depth: usize) -> String {
        if depth == 0 {
            return match self.below(6) {
                0 => self.one_of(&["0", "1", "2", "8", "255", "-3", "1000003"]).into(),
                1 => self.counter(),
                2 | 3 => self.element(),
                _ => self.one_of(&INTEGERS).into(),
            };
        }
        let (left, right) = (self.integer(depth - 1), self.integer(0));
        let (unsigned, signed) = (self.one_of(&["uint32_t", "uint64_t"]), self.one_of(&["int32_t", "int64_t"]));
        match self.below(12) {
            0..=3 => format!("(({unsigned}){left} {} ({unsigned}){right})", self.one_of(&["+", "-", "*", "+"])),
            4 => format!("({left} {} {right})", self.one_of(&["&", "|", "^"])),
            5 => format!("(({unsigned}){left} {} ({right} & 31))", self.one_of(&["<<", ">>"])),
            6 => format!("(({signed}){left} >> ({right} & 31))"),
            7 => format!("(({}){left} {} (({right} & 7) + 1))", self.one_of(&TYPES), self.one_of(&["/", "%"])),
            8 => format!("({}){left}", self.one_of(&TYPES)),
            9 => format!("({} ? {left} : {right})", self.condition()),
            10 => format!("to_integer({})", self.real(1)),
            _ => format!("(uint32_t)(((uint64_t)(uint32_t){left} * (uint32_t){right}) >> 32)"),
        }
    }

    fn real(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 4 } else { 9 }) {
            0 => format!("reals[{}]", self.subscript()),
            1 => format!("({}){}", self.one_of(&["float", "double"]), self.integer(0)),
            2 | 3 => self.one_of(&["x", "y", "x", "y", "0.1f", "-2.5", "0.0f"]).into(),
            4 => format!("{}({})", self.one_of(&["-", "fabs", "sqrtf", "(float)"]), self.real(depth - 1)),
            _ => format!("({} {} {})", self.real(depth - 1), self.one_of(&["+", "-", "*", "/"]), self.real(0)),
        }
    }

    fn condition(&mut self) -> String {
        let relation = self.one_of(&["<", "<=", ">", ">=", "==", "!="]);
        match self.below(8) {
            0 => format!("({} {} {})", self.condition(), self.one_of(&["&&", "||"]), self.condition()),
            1 => format!("{}({} {relation} {})", self.one_of(&["", "!"]), self.real(0), self.real(0)),
            2..=4 => format!("({} & {})", self.integer(0), 1 << self.below(3)),
            _ => format!("({} {relation} {})", self.integer(0), self.integer(0)),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        String::from_iter((0..=self.below(3)).map(|_| self.statement(depth) + "\n"))
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 9 } else { 20 }) {
            0 | 1 => format!("{} = {};", self.one_of(&INTEGERS), self.integer(2)),
            2 => format!("{} {} {};", self.one_of(&["b", "seed"]), self.one_of(&["+=", "-=", "^="]), self.integer(1)),
            3..=5 => format!("{} {} {};", self.element(), self.one_of(&["=", "=", "^="]), self.integer(1)),
            6 => format!("{} {} {};", self.one_of(&REALS), self.one_of(&["=", "+=", "*="]), self.real(1)),
            7 => format!("reals[{}] = {};", self.subscript(), self.real(1)),
            8 if self.counters.is_empty() => format!("if {} return a;", self.guard()),
            8 => format!("if {} {};", self.guard(), self.one_of(&["break", "continue", "break", "return b"])),
            9 => format!("if {} {{\n{}}}", self.guard(), self.block(depth - 1)),
            10 => format!("if {} {{\n{}}} else {{\n{}}}", self.guard(), self.block(depth - 1), self.block(depth - 1)),
            11 => {
                let [first, second, last] = [(); 3].map(|()| self.statement(depth - 1));
                format!(
                    "switch ({} & 3) {{\ncase 0: {first}\ncase 2: {second} break;\ndefault: {last}\n}}",
                    self.integer(0)
                )
            }
            12 | 13 => {
                let (array, depth) = (self.one_of(&["own", "own", "p", "global"]), 1 + self.below(2));
                format!("{{ {}}}", String::from_iter((0..=self.below(2)).map(|_| self.nest(array, depth))))
            }
            _ => self.repetition(depth),
        }
    }

    fn guard(&mut self) -> String {
        format!("({})", self.condition())
    }

    fn repetition(&mut self, depth: usize) -> String {
        let bound = if self.below(2) == 0 { "n".into() } else { format!("(int)({} & 7)", self.integer(0)) };
        let (i, ty, step) =
            (format!("i{}", self.loops), self.one_of(&["int", "int", "long", "short"]), 1 + self.below(3));
        self.loops += 1;
        self.counters.push(i.clone());
        let (body, condition) = (self.block(depth - 1), self.condition());
        self.counters.pop();
        match self.below(13) {
            9 => format!("for ({ty} {i} = 0; {i} + {step} < {bound}; ++{i}) {{\n{body}}}"),
            10 => {
                let (array, stride) = (self.one_of(&ARRAYS), self.one_of(&["1", "-1", "2", "n - 3"]));
                let (first, unsigned) = (self.one_of(&["0", "1", "n / 2"]), self.one_of(&["", "unsigned "]));
                format!(
                    "{{ __auto_type {i}at = {array} + 0; int {i}m = {bound};\n\
                     for ({unsigned}{ty} {i}u = {first}; {i}u < {i}m; {i}u += {step}, {i}at += {stride}) {{\n\
                     int {i} = {i}u; *{i}at ^= a;\n{body}}} b += *{i}at; }}"
                )
            }
            11 => {
                let (other, first) =
                    (self.one_of(&["int", "long", "uint32_t", "uint64_t"]), self.one_of(&["0", "-5", "n"]));
                let stride = self.one_of(&["1", "2", "-6", "n"]);
                format!(
                    "{{ {other} {i}k = {first}; for ({ty} {i} = {bound}; {i} > 0; {i} -= {step}, {i}k += {stride}) {{\n\
                     seed = seed * 3 + {i}k;\n{body}}} wide ^= {i}k; }}"
                )
            }
            12 => {
                let (sum, term) = (self.element(), self.one_of(&ARRAYS));
                format!("for ({ty} {i} = 0; {i} < {bound}; ++{i}) {{\n{sum} += (uint32_t){term}[{i}];\n}}")
            }
            0 => format!("for ({ty} {i} = {bound}; {i} >= 0; {i} -= {step}) {{\n{body}}}"),
            1 => format!("for ({ty} {i} = 1; {bound} >= {i}; {i} += {step}) {{\n{body}}}"),
            2 => format!("{{ {ty} {i} = 0; while ({i}++ < {bound} && {condition}) {{\n{body}}} a ^= {i}; }}"),
            3 => format!("{{ {ty} {i} = 0; do {{\n{body}}} while (++{i} < {bound}); }}"),
            4 => format!("{{ {ty} {i} = 0; for (; {i} < {bound}; {i} += {step}) {{\n{body}}} b += {i}; }}"),
            5 => format!("for (int16_t *at = own; at != own + n; ++at) {{ int {i} = n; *at ^= a;\n{body}}}"),
            _ => format!("for ({ty} {i} = 0; {i} < {bound}; ++{i}) {{\n{body}}}"),
        }
    }
}
