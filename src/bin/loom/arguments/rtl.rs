//! The commands that lead to hardware.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

#[derive(Args, Serialize)]
pub(crate) struct Rtl {
    /// A preset, a template with parameters, a Fabric MLIR file, or a mapping file
    #[arg(value_name = "F")]
    pub(crate) fabric: String,
    /// The folder for the SystemVerilog and the configuration layout
    #[arg(short, long, value_name = "DIR")]
    pub(crate) output: PathBuf,
}

#[derive(Args, Serialize)]
pub(crate) struct Image {
    /// A mapping; or an image, with --decode
    pub(crate) file: PathBuf,
    /// Read an image that is for this fabric, and write its mapping
    #[arg(long, value_name = "F")]
    pub(crate) decode: Option<String>,
    /// Where to write the image, or the mapping [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
}
