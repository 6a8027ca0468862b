//! The manual pages and shell completions of an installation, made from the command line's own definition.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;
use loom::{Error, Place};

use crate::arguments::Arguments;

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions"),
    (Shell::Zsh, "zsh/site-functions"),
    (Shell::Fish, "fish/vendor_completions.d"),
];

/// `share` is that folder of a prefix.
pub(super) fn generate(share: &Path) -> Result<(), Error> {
    let made = |name: &str| std::fs::create_dir_all(share.join(name)).map(|()| share.join(name));
    let write = || {
        for (shell, folder) in COMPLETIONS {
            clap_complete::generate_to(shell, &mut Arguments::command(), "loom", made(folder)?)?;
        }
        clap_mangen::generate_to(Arguments::command(), made("man/man1")?)
    };
    write().map_err(|cause| Error::invalid(format!("cannot be written: {cause}")).at(Place::file(share)))
}
