//! Rastro's window: a thin shell that passes requests to the API.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod host;
mod protocol;
mod window;

use std::path::PathBuf;
use std::sync::Arc;

use clap::Parser;
use rastro_api::Api;
use rastro_api::requests::library::RunCount;
use rastro_engine::{Allocator, Error, ReadOptions};
use tauri::ipc::Response;
use tauri::{AppHandle, Manager, RunEvent};

use crate::host::Desktop;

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

/// The one command. `build.rs` and `capabilities/main.json` name it too.
#[tauri::command]
async fn ask(app: AppHandle, name: String, request: serde_json::Value, ticket: u64) -> Result<Response, Error> {
    let answer = move || app.state::<Api>().ask_by_name(&name, request, ticket).map(Response::new);
    tauri::async_runtime::spawn_blocking(answer).await.map_err(Error::invalid)?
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
        .invoke_handler(tauri::generate_handler![ask])
        .setup(move |app| {
            let handle = app.handle().clone();
            let api = Api::of_the_library(Arc::new(Desktop(handle.clone())), options);
            api.show_examples(demo);
            // Logs are read, and runs listed, while the page loads. A failure comes up again when the page asks.
            api.add(paths);
            app.manage(api);
            std::thread::spawn(move || handle.state::<Api>().ask(RunCount {}));
            Ok(window::open(app)?)
        })
        .build(window::context())?;
    app.run(|app, event| {
        if let RunEvent::Exit = event {
            app.state::<Api>().close();
        }
    });
    Ok(())
}
