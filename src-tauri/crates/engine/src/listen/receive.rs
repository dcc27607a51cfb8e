//! Decides what to do with one request.

use std::io::Read;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::Response;
use crossbeam_channel::Sender;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::reply::{Encoding, Refusal};
use crate::{AddReport, Error, ErrorCode, Live, Result};

/// The most that a body may take, as it is sent and once it is unpacked.
const MAX_BODY_MIB: usize = 32;
const MAX_BODY: usize = MAX_BODY_MIB << 20;

/// So many bodies are in memory at once, and each has so long to arrive.
const BODIES_AT_ONCE: usize = 4;
const BODY_WAIT: Duration = Duration::from_secs(30);

pub struct Inbox {
    live: Mutex<Live>,
    room: Semaphore,
    reports: Sender<Result<AddReport>>,
}

impl Inbox {
    pub fn new(live: Live, reports: Sender<Result<AddReport>>) -> Self {
        Self { live: Mutex::new(live), room: Semaphore::new(BODIES_AT_ONCE), reports }
    }

    fn store(&self, body: &[u8], encoding: Encoding) -> Result<AddReport, Refusal> {
        let spans = match encoding {
            Encoding::Json => rastro_formats::spans_in_json(body),
            Encoding::Protobuf => rastro_formats::spans_in_protobuf(body),
        };
        if spans.map_err(|cause| Refusal::new(StatusCode::BAD_REQUEST, cause))? == 0 {
            return Ok(AddReport::default());
        }
        // An exporter sends again after a 503, and never after a 400.
        self.live.lock().feed(body).map_err(|error| match error.code {
            ErrorCode::Invalid => Refusal::new(StatusCode::BAD_REQUEST, error),
            _ => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error),
        })
    }
}

pub async fn receive(State(inbox): State<Arc<Inbox>>, request: Request) -> Response {
    let encoding = Encoding::of(text(request.headers(), "content-type"));
    let outcome = accept(inbox.clone(), request, encoding).await;
    let encoding = encoding.unwrap_or(Encoding::Json);
    let response = outcome.as_ref().map_or_else(|refusal| encoding.refusal(refusal), |report| encoding.success(report));
    let report = outcome.map_err(|refusal| Error::invalid(format!("refused a request: {}", refusal.cause)));
    inbox.reports.try_send(report).ok();
    response
}

async fn accept(inbox: Arc<Inbox>, request: Request, encoding: Option<Encoding>) -> Result<AddReport, Refusal> {
    let (head, body) = request.into_parts();
    check(&head)?;
    let unsupported = |cause| Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, cause);
    let encoding = encoding.ok_or_else(|| unsupported("send application/json or application/x-protobuf"))?;
    let is_packed = match &*text(&head.headers, "content-encoding").to_ascii_lowercase() {
        "" | "identity" => false,
        "gzip" => true,
        _ => return Err(unsupported("send the body plain or with gzip")),
    };

    let _room = inbox.room.acquire().await;
    let body = tokio::time::timeout(BODY_WAIT, to_bytes(body, MAX_BODY)).await;
    let body = body.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"))?;
    let (body, inbox) = (body.map_err(|_| too_large())?, inbox.clone());
    let stored =
        tokio::task::spawn_blocking(move || inbox.store(&if is_packed { unpack(&body)? } else { body }, encoding));
    stored.await.map_err(|fault| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, fault))?
}

fn check(head: &Parts) -> Result<(), Refusal> {
    // A browser names the page behind every POST. A page whose own name was pointed at loopback still sends that name.
    if head.headers.contains_key(header::ORIGIN) || head.headers.contains_key("sec-fetch-site") {
        Err(Refusal::new(StatusCode::FORBIDDEN, "requests from web pages are not taken"))
    } else if !is_this_computer(text(&head.headers, "host")) {
        Err(Refusal::new(StatusCode::FORBIDDEN, "address it as localhost or 127.0.0.1"))
    } else if head.uri.path() != "/v1/traces" {
        Err(Refusal::new(StatusCode::NOT_FOUND, "only traces are taken, at /v1/traces"))
    } else if head.method != Method::POST {
        Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "send traces with POST"))
    } else if text(&head.headers, "content-length").parse().is_ok_and(|len: u64| len > MAX_BODY as u64) {
        Err(too_large())
    } else {
        Ok(())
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
