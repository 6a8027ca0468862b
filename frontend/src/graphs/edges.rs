//! Edge lists: lines of `producer consumer distance latency`, with `#` comments.

use loom_model::Error;

use super::Builder;

const COLUMNS: [&str; 4] = ["producer", "consumer", "distance", "latency"];

pub(super) fn read(builder: &mut Builder) -> Result<(), Error> {
    let text = builder.text;
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    for line in text.lines() {
        let fields = Vec::from_iter(line.split('#').next().unwrap_or_default().split_whitespace());
        let is_heading =
            fields.len() == COLUMNS.len() && fields.iter().zip(COLUMNS).all(|(a, b)| a.eq_ignore_ascii_case(b));
        if fields.is_empty() || is_heading {
            continue;
        }
        if fields.len() != COLUMNS.len() {
            let cause = format!("expected four numbers, `{}`, and found {}", COLUMNS.join(" "), fields.len());
            return Err(builder.error(offset(fields[0]), cause));
        }
        let numbers = fields.iter().zip(COLUMNS).map(|(field, what)| builder.count(offset(field), what, field));
        let numbers = numbers.collect::<Result<Vec<_>, _>>()?;
        let (from, to) = (builder.node(&numbers[0].to_string()), builder.node(&numbers[1].to_string()));
        builder.edge(from, to, numbers[2], numbers[3])?;
    }
    Ok(())
}
