//! The commands that lead to hardware: `rtl`, `image` and `synth`.

use std::path::Path;

use loom::driver::LocalConfig;
use loom::rtl::{Image, SynthesisOptions, Tools, Written};
use loom::{Error, Place, Stop};

use super::options::start;
use super::{Ending, deliver, done};
use crate::arguments;
use crate::report::Report;
use crate::summary::counted;
use crate::terminal::Terminal;

pub(super) fn tools(local_config: Option<&Path>) -> Result<Tools, Error> {
    Ok(local_config.map(LocalConfig::read).transpose()?.unwrap_or_default().tools())
}

pub(super) fn rtl(
    arguments::Rtl { fabric, output }: &arguments::Rtl,
    terminal: &Terminal,
    report: &mut Report,
) -> Ending {
    let fabric = loom::read_fabric(fabric)?;
    let Written { modules, black_boxes, left_out, .. } = loom::rtl::write(&fabric, output)?;
    report.set("identity", fabric.identity());
    report.set("modules", modules);
    report.set("black_boxes", &black_boxes);
    report.set("left_out", &left_out);
    let notes =
        [("black boxes, with a model and no logic", black_boxes), ("left out, since no kernel uses them", left_out)];
    let notes = notes.iter().filter(|it| !it.1.is_empty()).map(|(what, ops)| format!("\n  {what}: {}", ops.join(", ")));
    let message =
        format!("{}: wrote {} and the layout to {}", fabric.name, counted(modules, "module"), output.display());
    terminal.say(&format!("{message}{}", String::from_iter(notes)));
    done(message)
}

pub(super) fn image(
    arguments::Image { file, decode, output }: &arguments::Image,
    terminal: &Terminal,
    report: &mut Report,
) -> Ending {
    let (text, message) = match decode {
        Some(fabric) => {
            let (image, fabric) = (Image::read(file)?, loom::read_fabric(fabric)?);
            let mapping = image.decode(&fabric).map_err(|error| error.at(Place::file(file)))?;
            (mapping.to_json(), format!("{}: decoded and verified on {}", mapping.graph.name, fabric.name))
        }
        None => {
            let mapping = loom::read_mapping(file)?;
            let image = Image::encode(&mapping).map_err(|mut failure| {
                failure.place.get_or_insert(Place::file(file));
                failure
            })?;
            report.set("words", image.words().len());
            (
                image.to_json(),
                format!("{}: {} for {}", mapping.graph.name, counted(image.words().len(), "word"), mapping.fabric.name),
            )
        }
    };
    deliver(&text, output.as_deref(), message, terminal)
}

pub(super) fn synth(arguments: &arguments::Synth, stop: &Stop, terminal: &Terminal, report: &mut Report) -> Ending {
    let mut how = SynthesisOptions::default();
    (how.tools, how.stop) = (tools(arguments.local_config.as_deref())?, start(&arguments.resources, stop)?);
    how.tools.liberty = arguments.liberty.clone().unwrap_or(how.tools.liberty);
    (how.folder, how.costs) = (arguments.output.clone(), arguments.costs.clone());
    let it = loom::rtl::synthesise(&loom::read_fabric(&arguments.fabric)?, &how, terminal)?;
    report.set_each(&it);
    let row = |name: &str, count: u64, cells: u64, area: f64, power: f64| {
        format!("{name:<20}{count:>6}{cells:>11}{area:>11.3}{power:>11.1}\n")
    };
    let mut table = format!("{:<20}{:>6}{:>11}{:>11}{:>11}\n", "kind", "count", "cells", "mm²", "mW");
    table.extend(it.kinds.iter().map(|(kind, it)| row(kind, it.count, it.cells, it.area, it.power)));
    let (count, cells) = it.kinds.values().fold((0, 0), |sum, it| (sum.0 + it.count, sum.1 + it.cells));
    terminal.print(&(table + &row("total", count, cells, it.area, it.power)))?;
    let message = format!(
        "{}: synthesised on {}: {:.2} mm², {:.1} MHz, {:.0} mW",
        it.fabric, it.liberty, it.area, it.clock_mhz, it.power
    );
    let mut lines = vec![
        message.clone(),
        format!("the longest path takes {:.2} ns, through {}", it.period, it.critical_path.join(", ")),
    ];
    lines.extend(it.has_rings.then(|| "some rings of wires have no register, and were cut".into()));
    lines.extend((!it.black_boxes.is_empty()).then(|| {
        format!(
            "not counted, and estimated at {:.2} mm²: the black boxes {}",
            it.estimated_black_box_area,
            it.black_boxes.join(", ")
        )
    }));
    lines.push(format!("the cost table estimates {:.2} mm² for the same logic", it.estimated_area));
    terminal.say(&lines.join("\n  "));
    done(message)
}
