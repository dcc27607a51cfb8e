//! Decides what to do with one request.

use std::io::Read;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::Response;
use crossbeam_channel::Sender;
use http_body_util::BodyExt;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

use super::grpc;
use super::reply::{Encoding, Receipt, Refusal, Signal};
use crate::{AddReport, Error, ErrorCode, Live, Result, Warning};

/// The most that a body may take, as it is sent and once it is unpacked.
const MAX_BODY_MIB: usize = 32;
const MAX_BODY: usize = MAX_BODY_MIB << 20;

/// Bodies take room as their bytes arrive, so one that stalls holds up no other.
const ROOM: usize = 4 * MAX_BODY;

/// So many bodies are unpacked and parsed at once.
const BODIES_AT_ONCE: usize = 4;

/// A body may pause for so long, and take so long in all.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const BODY_WAIT: Duration = Duration::from_secs(30);

pub struct Inbox {
    live: Mutex<Live>,
    room: Semaphore,
    turns: Semaphore,
    reports: Sender<Result<AddReport>>,
}

impl Inbox {
    pub fn new(live: Live, reports: Sender<Result<AddReport>>) -> Self {
        Self { live: Mutex::new(live), room: Semaphore::new(ROOM), turns: Semaphore::new(BODIES_AT_ONCE), reports }
    }

    /// The whole body, and the room that it takes.
    async fn collect(&self, mut body: Body) -> Result<(Bytes, Vec<SemaphorePermit<'_>>), Refusal> {
        let (mut bytes, mut room, deadline) = (Vec::new(), Vec::new(), Instant::now() + BODY_WAIT);
        let late = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time");
        while let Some(frame) =
            timeout_at(deadline.min(Instant::now() + LONGEST_PAUSE), body.frame()).await.map_err(late)?
        {
            let frame =
                frame.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "the sender hung up before the body's end"))?;
            let Some(data) = frame.data_ref() else { continue };
            if bytes.len() + data.len() > MAX_BODY {
                return Err(too_large());
            }
            // Waiting for room could leave several bodies waiting for each other. An exporter sends again after a 503.
            let busy = |_| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too many large bodies are arriving at once");
            room.push(self.room.try_acquire_many(data.len() as u32).map_err(busy)?);
            bytes.extend_from_slice(data);
        }
        Ok((bytes.into(), room))
    }

    fn store(&self, body: &[u8], signal: Signal, encoding: Encoding) -> Result<Receipt, Refusal> {
        let counts = match (signal, encoding) {
            (Signal::Traces, Encoding::Json) => rastro_formats::spans_in_json(body).map(|spans| (spans, spans)),
            (Signal::Traces, _) => rastro_formats::spans_in_protobuf(body).map(|spans| (spans, spans)),
            (Signal::Logs, Encoding::Json) => rastro_formats::logs_in_json(body),
            (Signal::Logs, _) => rastro_formats::logs_in_protobuf(body),
        };
        let (all, of_runs) = counts.map_err(|cause| Refusal::new(StatusCode::BAD_REQUEST, cause))?;
        let mut report = AddReport::default();
        if of_runs > 0 {
            let body =
                if matches!(encoding, Encoding::Json) { body } else { rastro_formats::from_first_resource(body) };
            // An exporter sends again after a 503, and never after a 400.
            report = self.live.lock().feed(body).map_err(|error| match error.code {
                ErrorCode::Invalid => Refusal::new(StatusCode::BAD_REQUEST, error),
                _ => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error),
            })?;
        } else if all > 0 {
            report.warnings.push(Warning {
                file: "OTLP logs".into(),
                line: None,
                cause: rastro_formats::spanless_logs(all),
            });
        }
        // One warning tells of all the records that name no span.
        let warnings = report.warnings.len() + report.unlisted_warnings as usize;
        Ok(Receipt { signal, rejected: warnings + (all - of_runs).saturating_sub(1), report })
    }
}

pub async fn receive(State(inbox): State<Arc<Inbox>>, request: Request) -> Response {
    let encoding = Encoding::of(text(request.headers(), "content-type"));
    let outcome = accept(inbox.clone(), request, encoding).await;
    let encoding = encoding.unwrap_or(Encoding::Json);
    let response =
        outcome.as_ref().map_or_else(|refusal| encoding.refusal(refusal), |receipt| encoding.success(receipt));
    let report = outcome
        .map(|receipt| receipt.report)
        .map_err(|refusal| Error::invalid(format!("refused a request: {}", refusal.cause)));
    inbox.reports.try_send(report).ok();
    response
}

async fn accept(inbox: Arc<Inbox>, request: Request, encoding: Option<Encoding>) -> Result<Receipt, Refusal> {
    let (head, body) = request.into_parts();
    let signal = check(&head)?;
    let unsupported = |cause| Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, cause);
    let encoding =
        encoding.ok_or_else(|| unsupported("send application/json or application/x-protobuf, or use gRPC"))?;
    let is_grpc = matches!(encoding, Encoding::Grpc);
    let is_packed =
        match &*text(&head.headers, if is_grpc { "grpc-encoding" } else { "content-encoding" }).to_ascii_lowercase() {
            "" | "identity" => false,
            "gzip" => true,
            _ => return Err(unsupported("send the body plain or with gzip")),
        };

    let (body, _room) = inbox.collect(body).await?;
    let unframed = if is_grpc { grpc::message(&body) } else { Some((body, is_packed)) };
    let (body, is_packed) =
        unframed.ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "the body is not one gRPC message"))?;
    let (_turn, inbox) = (inbox.turns.acquire().await, inbox.clone());
    let stored = tokio::task::spawn_blocking(move || {
        inbox.store(&if is_packed { unpack(&body)? } else { body }, signal, encoding)
    });
    stored.await.map_err(|fault| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, fault))?
}

fn check(head: &Parts) -> Result<Signal, Refusal> {
    let host = head.uri.authority().map_or_else(|| text(&head.headers, "host"), Authority::as_str);
    let unknown = || Refusal::new(StatusCode::NOT_FOUND, "only traces and logs are taken, at /v1/traces and /v1/logs");
    // A browser names the page behind every POST. A page whose own name was pointed at loopback still sends that name.
    if head.headers.contains_key(header::ORIGIN) || head.headers.contains_key("sec-fetch-site") {
        Err(Refusal::new(StatusCode::FORBIDDEN, "requests from web pages are not taken"))
    } else if !is_this_computer(host) {
        Err(Refusal::new(StatusCode::FORBIDDEN, "address it as localhost or 127.0.0.1"))
    } else if Signal::at(head.uri.path()).is_none() {
        Err(unknown())
    } else if head.method != Method::POST {
        Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "send traces with POST"))
    } else if text(&head.headers, "content-length").parse().is_ok_and(|len: u64| len > MAX_BODY as u64) {
        Err(too_large())
    } else {
        Signal::at(head.uri.path()).ok_or_else(unknown)
    }
}

fn is_this_computer(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
        matches!(&*name, "localhost" | "host.docker.internal") || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}

fn unpack(body: &[u8]) -> Result<Bytes, Refusal> {
    let mut plain = Vec::new();
    let read = flate2::read::MultiGzDecoder::new(body).take(MAX_BODY as u64 + 1).read_to_end(&mut plain);
    read.map_err(|cause| Refusal::new(StatusCode::BAD_REQUEST, format!("the body is not valid gzip: {cause}")))?;
    if plain.len() > MAX_BODY { Err(too_large()) } else { Ok(plain.into()) }
}

fn too_large() -> Refusal {
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than the limit of {MAX_BODY_MIB} MiB"))
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
