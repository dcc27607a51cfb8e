//! `listen`: spans from a running agent, straight into the library.

use std::sync::Arc;

use anyhow::Result;
use clap::Subcommand;
use rastro_engine::{OTLP_GRPC_PORT, OTLP_PORT};

use super::Outcome;
use crate::logs::{Reading, library, tell};
use crate::output::{counted, say, warn};

#[derive(Subcommand)]
pub enum Command {
    /// Take OpenTelemetry traces and logs, over HTTP and gRPC, into the library, from this computer only
    #[command(
        after_help = "Example:\n  rastro listen &\n  OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 python agent.py"
    )]
    Listen {
        /// The port on loopback; 0 takes any free one
        #[arg(long, default_value_t = OTLP_PORT)]
        port: u16,
        /// The port for gRPC. If another program has it, HTTP goes on
        #[arg(long, default_value_t = OTLP_GRPC_PORT)]
        grpc_port: u16,
        #[command(flatten)]
        reading: Reading,
    },
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        let Self::Listen { port, grpc_port, reading } = self;
        let listener = Arc::new(library()?).listen_on(port, grpc_port, &reading.options())?;
        say(&format!("Listening on {} for OTLP, as JSON or protobuf. Ctrl+C stops.", listener.endpoint()))?;
        match listener.grpc_port() {
            // Whoever started it may have read only the first line.
            Ok(port) => _ = say(&format!("Listening on 127.0.0.1:{port} for OTLP over gRPC.")),
            Err(error) => warn(&format!("{error}, so send gRPC to port {} instead", listener.port())),
        }
        for report in listener.reports() {
            match report {
                Ok(report) => {
                    tell(&report);
                    if report.events > 0 {
                        // Spans are still wanted when nobody reads about them any more.
                        say(&format!(
                            "Added {} to {}.",
                            counted(report.events, "event"),
                            counted(report.changed_runs, "run")
                        ))
                        .ok();
                    }
                }
                Err(refusal) => warn(&refusal.message),
            }
        }
        Ok(Outcome::Done)
    }
}
