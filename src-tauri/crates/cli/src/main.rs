//! `rastro`: arguments in, tables or JSON out.

mod commands;
mod interrupt;
mod logs;
mod output;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use rastro_engine::Allocator;

use crate::commands::{Outcome, checks, library, listing, review, window};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const EXAMPLES: &str = "\
Examples:
  rastro demo                                     look at the built-in examples
  rastro open logs/                               add a folder of logs, and open the window
  rastro explain run.jsonl                        what happened, in a few sentences
  rastro calls logs/ --where status:failed        every call that failed
  rastro approvals logs/ --where verdict:pending  who is being waited for

Given PATH (files, folders, or - for standard input), a command reads just those. Without, it reads the library, which
lives in $RASTRO_HOME, else in the platform's data folder.

Exit status: 0; 1 when audit, check or case run found something; 2 when the job could not be done.";

/// Reads the logs of AI agents and says what happened.
#[derive(Parser)]
#[command(name = "rastro", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Window(window::Command),
    #[command(flatten)]
    Listing(listing::Command),
    #[command(flatten)]
    Checks(checks::Command),
    #[command(flatten)]
    Library(library::Command),
    #[command(flatten)]
    Graph(commands::graph::Command),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Share(commands::share::Command),
    #[command(flatten)]
    Listen(commands::listen::Command),
    #[command(flatten)]
    Remote(commands::remote::Command),
    /// Print the completions for a shell
    #[command(after_help = "Example:\n  rastro completions bash > ~/.local/share/bash-completion/completions/rastro")]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Window(command) => command.run(),
            Self::Listing(command) => command.run(),
            Self::Checks(command) => command.run(),
            Self::Library(command) => command.run(),
            Self::Graph(command) => command.run(),
            Self::Review(command) => command.run(),
            Self::Share(command) => command.run(),
            Self::Listen(command) => command.run(),
            Self::Remote(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "rastro", &mut script);
                output::say(&String::from_utf8_lossy(&script))?;
                Ok(Outcome::Done)
            }
        }
    }
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Found) => ExitCode::from(1),
        Ok(Outcome::Interrupted) => ExitCode::from(interrupt::EXIT_STATUS),
        Err(_) if output::reader_has_left() => ExitCode::SUCCESS,
        Err(error) => {
            output::warn(&format!("rastro: {error:#}"));
            ExitCode::from(2)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arguments_are_consistent_and_every_command_shows_an_example() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands().filter(|command| !command.has_subcommands()) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains(&format!("rastro {}", command.get_name())), "{}", command.get_name());
        }
    }
}
