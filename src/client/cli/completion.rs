use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Ui};
use crate::client::error::Result;

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args, ui: &Ui) -> Result<()> {
    // Written straight to a closed pipe, the generator would panic.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ctx", &mut script);
    ui.raw(script)
}
