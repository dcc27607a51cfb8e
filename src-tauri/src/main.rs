//! Rastro's window: a thin shell that passes requests to the engine.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod commands;
mod desk;
mod dialogs;
mod loading;
mod protocol;
mod window;

use std::path::PathBuf;

use clap::Parser;
use rastro_engine::Allocator;
use rastro_engine::ReadOptions;
use tauri::{Manager, RunEvent};

use crate::desk::Desk;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// A desktop trace viewer for AI agents
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Logs, or folders of logs, to add to the library and show
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show the built-in examples, and leave the library alone
    #[arg(long, conflicts_with = "paths")]
    demo: bool,
    /// Prices that go before the built-in table
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
    /// The graph of these runs; with no PATH, a graph to show alone
    #[arg(long, value_name = "FILE")]
    graph: Option<PathBuf>,
    /// Another folder in which to look for artifacts
    #[arg(long, value_name = "DIR")]
    artifacts: Vec<PathBuf>,
    /// Also mask e-mail addresses, card numbers and CPFs
    #[arg(long)]
    mask_personal: bool,
}

fn main() -> anyhow::Result<()> {
    let Arguments { mut paths, demo, prices, mut graph, artifacts, mask_personal } = Arguments::parse();
    if paths.is_empty() {
        paths.extend(graph.take());
    }
    // The threads that answer queries start here, or they might inherit the low priority of an add.
    rayon::ThreadPoolBuilder::new().build_global()?;
    let options = ReadOptions { prices, graph, artifacts, mask_personal, preview: true };
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .register_asynchronous_uri_scheme_protocol("artifact", protocol::serve)
        .invoke_handler(commands::handler())
        .setup(move |app| {
            app.manage(Desk::new(app.handle().clone(), options, demo));
            // Reading starts while the window is still being made.
            app.state::<Desk>().start(paths);
            Ok(window::open(app)?)
        })
        .build(window::context())?;
    app.run(|app, event| {
        if let RunEvent::Exit = event {
            app.state::<Desk>().close();
        }
    });
    Ok(())
}
