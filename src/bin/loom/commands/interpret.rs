//! `loom interpret`.

use std::path::Path;

use loom::tiles::{Number, Trial};
use loom::{Error, Failure, Observer, Outcome, Place, Stop};
use loom_model::files::{read_text, write_atomically};
use serde_json::{Value, json};

use super::{Ending, done};
use crate::arguments::Interpret;
use crate::report::Report;
use crate::terminal::Terminal;

pub(super) fn interpret(arguments: &Interpret, stop: &Stop, terminal: &Terminal, report: &mut Report) -> Ending {
    let mut trial = Trial::default();
    trial.arguments = arguments.data.as_deref().map(read_data).transpose()?.unwrap_or_default();
    (trial.function, trial.seed, trial.shuffle) = (arguments.kernel.clone(), arguments.seed, arguments.shuffle);
    trial.stop = super::options::start(&arguments.resources, stop)?;
    let run = loom::tiles::interpret(&arguments.file, &trial)?;

    let texts = |errors: &[Error]| Vec::from_iter(errors.iter().map(|it| Failure::from(it.clone()).to_string()));
    let cycles = (run.is_finished && arguments.shuffle.is_none()).then_some(run.cycles);
    report.set("estimated_cycles", cycles);
    report.set("deadlock", texts(run.deadlock.as_slice()).first());
    report.set("races", texts(&run.races));
    report.set("uninitialised", texts(&run.uninitialised));
    run.uninitialised.iter().chain(&run.leftovers).for_each(|it| terminal.warning(it));
    let failures = run.races.iter().chain(&run.deadlock).map(|it| Failure::from(it.clone()));
    let mut last = None;
    for mut failure in failures {
        failure.outcome = Outcome::Failed;
        terminal.failure(last.insert(failure));
    }
    last.map_or(Ok(()), Err)?;
    if !run.is_finished {
        return Err(Failure::new(Outcome::Incomplete, "stopped, by the time limit or a signal"));
    }
    if let Some(path) = &arguments.output {
        let data = json!({"arguments": arrays(&run.arguments), "results": arrays(&run.results)});
        write_atomically(path, &format!("{data}\n"))?;
    }
    let estimate = cycles.map(|it| format!("; an estimated {it} cycles")).unwrap_or_default();
    let message = format!("{}: ran to its end, with no race{estimate}", run.function);
    terminal.say(&message);
    done(message)
}

/// JSON has no number for an infinity or a NaN, so those are strings.
fn arrays(all: &[Vec<Number>]) -> Value {
    let element = |number: &Number| match *number {
        Number::Integer(it) => json!(it),
        Number::Float(it) if it.is_finite() => json!(it),
        Number::Float(it) => json!(it.to_string()),
    };
    all.iter().map(|array| Value::from_iter(array.iter().map(element))).collect()
}

/// A list with an entry for each argument, which may be the `arguments` of an earlier output.
fn read_data(path: &Path) -> Result<Vec<Option<Vec<Number>>>, Error> {
    fn flatten(value: &Value, numbers: &mut Vec<Number>) -> Option<()> {
        let number = match value {
            Value::Array(items) => return items.iter().try_for_each(|it| flatten(it, numbers)),
            Value::String(text) => Number::Float(text.parse().ok()?),
            _ => value.as_i64().map(Number::Integer).or(value.as_f64().map(Number::Float))?,
        };
        numbers.push(number);
        Some(())
    }
    let refuse = |cause: String| Error::invalid(cause).at(Place::file(path));
    let data: Value = serde_json::from_str(&read_text(path)?).map_err(|it| refuse(format!("this is no JSON: {it}")))?;
    let list = data.get("arguments").unwrap_or(&data).as_array();
    let entries = list.ok_or_else(|| refuse("expected a list, with an entry for each argument".into()))?;
    let entry = |(position, entry): (usize, &Value)| {
        let mut numbers = Vec::new();
        let fault = || refuse(format!("argument {position} is a number, a list of numbers, or null"));
        (!entry.is_null()).then(|| flatten(entry, &mut numbers).map(|()| numbers).ok_or_else(fault)).transpose()
    };
    entries.iter().enumerate().map(entry).collect()
}
