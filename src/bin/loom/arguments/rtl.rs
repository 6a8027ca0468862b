//! The commands that lead to hardware.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::Resources;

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

#[derive(Args, Serialize)]
pub(crate) struct Synth {
    /// A preset, a template with parameters, a Fabric MLIR file, or a mapping file
    #[arg(value_name = "F")]
    pub(crate) fabric: String,
    /// The folder for the sources, the netlists, the scripts and the inputs of a layout flow
    #[arg(short, long, value_name = "DIR")]
    pub(crate) output: Option<PathBuf>,
    /// The cell library [default: the local configuration's, or Debian's OSU 0.18 um]
    #[arg(long, value_name = "FILE")]
    pub(crate) liberty: Option<PathBuf>,
    /// The cost table whose estimates are given beside the figures
    #[arg(long, value_name = "FILE")]
    pub(crate) costs: Option<PathBuf>,
    /// Where this machine keeps its tools
    #[arg(long, value_name = "FILE")]
    pub(crate) local_config: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) resources: Resources,
}
