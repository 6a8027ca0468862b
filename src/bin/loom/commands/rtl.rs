//! The commands that lead to hardware: `rtl`, `image` and `synth`.

use std::path::Path;

use loom::driver::LocalConfig;
use loom::rtl::{Image, Tools, Written};
use loom::{Error, Place};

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
            let image = Image::encode(&mapping, Place::file(file))?;
            report.set("words", image.words().len());
            (
                image.to_json(),
                format!("{}: {} for {}", mapping.graph.name, counted(image.words().len(), "word"), mapping.fabric.name),
            )
        }
    };
    deliver(&text, output.as_deref(), message, terminal)
}
