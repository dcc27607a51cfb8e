//! Takes OTLP traces and logs, over HTTP and gRPC, into the library, from programs on this computer only.

mod grpc;
mod receive;
mod reply;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener};
use std::sync::Arc;
use std::thread::JoinHandle;

use axum::Router;
use crossbeam_channel::Receiver;
use tokio::sync::oneshot;

use self::receive::{Inbox, receive};
use crate::{AddReport, Engine, Error, ErrorCode, ReadOptions, Result};

/// Where OpenTelemetry's SDKs send to by default.
pub const OTLP_PORT: u16 = 4318;
pub const OTLP_GRPC_PORT: u16 = 4317;

/// Reports that nobody asks for are dropped past this many.
const UNREAD_REPORTS: usize = 64;

/// It stops listening when it is dropped.
pub struct Listener {
    port: u16,
    grpc_port: Result<u16>,
    reports: Receiver<Result<AddReport>>,
    serving: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Engine {
    /// Listens on loopback, with gRPC on its usual port. Port 0 takes any free ones.
    pub fn listen(self: &Arc<Self>, port: u16, options: &ReadOptions) -> Result<Listener> {
        self.listen_on(port, if port == 0 { 0 } else { OTLP_GRPC_PORT }, options)
    }

    /// A busy port for gRPC is no error: see [`Listener::grpc_port`].
    pub fn listen_on(self: &Arc<Self>, port: u16, grpc_port: u16, options: &ReadOptions) -> Result<Listener> {
        let (port, sockets) = bind(port)?;
        let (grpc_port, grpc_sockets) = match if grpc_port == port { Ok((port, Vec::new())) } else { bind(grpc_port) } {
            Ok((port, sockets)) => (Ok(port), sockets),
            Err(error) => (Err(error), Vec::new()),
        };

        let (sender, reports) = crossbeam_channel::bounded(UNREAD_REPORTS);
        let inbox = Inbox::new(self.live(&format!("OTLP on port {port}")).with_options(options)?, sender);
        let router = Router::new().fallback(receive).with_state(Arc::new(inbox));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        for socket in sockets.into_iter().chain(grpc_sockets) {
            let _inside = runtime.enter();
            socket.set_nonblocking(true)?;
            runtime.spawn(axum::serve(tokio::net::TcpListener::from_std(socket)?, router.clone()).into_future());
        }
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(move || drop(runtime.block_on(stopped)));
        Ok(Listener { port, grpc_port, reports, serving: Some((stop, thread)) })
    }
}

/// The port that was taken, and its sockets.
fn bind(port: u16) -> Result<(u16, Vec<TcpListener>)> {
    let first = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| {
        let is_taken = cause.kind() == io::ErrorKind::AddrInUse;
        let cause = if is_taken { "another program has it".into() } else { cause.to_string() };
        Error::new(ErrorCode::Io, format!("cannot listen on port {port}: {cause}"))
    })?;
    let port = first.local_addr()?.port();
    // `localhost` may mean either address, and not every computer has the second.
    Ok((port, std::iter::once(first).chain(TcpListener::bind((Ipv6Addr::LOCALHOST, port))).collect()))
}

impl Listener {
    /// What to give an exporter.
    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}/v1/traces", self.port)
    }

    /// The port for gRPC, or why it could not be had. The port for HTTP takes gRPC too.
    pub fn grpc_port(&self) -> Result<u16, &Error> {
        self.grpc_port.as_ref().copied()
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Waits for each request, and gives what it added or why it was refused.
    pub fn reports(&self) -> impl Iterator<Item = Result<AddReport>> {
        self.reports.iter()
    }

    /// Like [`Listener::reports`], without waiting.
    pub fn reports_so_far(&self) -> impl Iterator<Item = Result<AddReport>> {
        self.reports.try_iter()
    }
}

impl Drop for Listener {
    /// A request that is being stored is stored whole, and the port is free afterwards.
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.serving.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}
