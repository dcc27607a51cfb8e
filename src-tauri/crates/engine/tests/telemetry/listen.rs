//! The OTLP receiver, on a free loopback port of its own.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use rastro_engine::{Engine, Job, Listener, ReadOptions};
use rastro_model::filter::Filter;

const GENAI: &str = include_str!("../../../../../fixtures/formats/genai.jsonl");
const LANGGRAPH: &str = include_str!("../../../../../fixtures/formats/langgraph.jsonl");
const GENAI_PROTOBUF: &[u8] = include_bytes!("../../../../../fixtures/formats/genai.pb");

const JSON: &str = "Content-Type: application/json; charset=utf-8";
const PROTOBUF: &str = "Content-Type: application/x-protobuf";
const GZIP: &str = "Content-Encoding: gzip";

struct Receiver {
    listener: Listener,
    engine: Arc<Engine>,
    _home: tempfile::TempDir,
}

impl Receiver {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let engine = Arc::new(Engine::open(home.path()).unwrap());
        Self { listener: engine.listen(0, &ReadOptions::default()).unwrap(), engine, _home: home }
    }

    /// The status and the body of the answer. Headers that are given go before the usual ones.
    fn send(&self, line: &str, headers: &[&str], body: &[u8]) -> (u16, String) {
        let length = format!("Content-Length: {}", body.len());
        let is_given = |usual: &str| headers.iter().any(|given| given.split(':').next() == usual.split(':').next());
        let usual = ["Host: localhost", "Connection: close", &length].into_iter().filter(|usual| !is_given(usual));
        let head: String = headers.iter().copied().chain(usual).map(|header| format!("{header}\r\n")).collect();
        let mut socket = TcpStream::connect(("127.0.0.1", self.listener.port())).unwrap();
        socket.write_all(&[format!("{line} HTTP/1.1\r\n{head}\r\n").as_bytes(), body].concat()).unwrap();
        let mut answer = Vec::new();
        socket.read_to_end(&mut answer).unwrap();
        let answer = String::from_utf8_lossy(&answer);
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn post(&self, headers: &[&str], body: impl AsRef<[u8]>) -> (u16, String) {
        self.send("POST /v1/traces", headers, body.as_ref())
    }

    /// The status and the number of events of each run.
    fn runs(&self) -> Vec<(String, u64)> {
        let runs = self.engine.runs(&Filter::parse("").unwrap(), &Job::default()).unwrap();
        runs.iter().map(|run| (run.status.to_string(), run.events)).collect()
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn spans_sent_late_or_twice_in_any_encoding_land_once() {
    let receiver = Receiver::new();
    let (children, parents) = GENAI.split_once('\n').unwrap();
    assert_eq!(receiver.post(&[JSON], children), (200, "{}".into()));
    assert_eq!(receiver.runs(), [("unfinished".into(), 7)]);
    assert_eq!(receiver.post(&[JSON, GZIP], gzip(parents.as_bytes())), (200, "{}".into()));
    assert_eq!(receiver.runs(), [("succeeded".into(), 12)]);
    assert_eq!(receiver.post(&[PROTOBUF], GENAI_PROTOBUF), (200, String::new()));
    assert_eq!(receiver.post(&[PROTOBUF, GZIP], gzip(GENAI_PROTOBUF)), (200, String::new()));
    assert_eq!(receiver.runs(), [("succeeded".into(), 12)]);
}

#[test]
fn a_resume_that_arrives_before_its_interrupt_leaves_one_run() {
    let receiver = Receiver::new();
    LANGGRAPH.lines().rev().for_each(|line| assert_eq!(receiver.post(&[JSON], line).0, 200));
    assert_eq!(receiver.runs(), [("succeeded".into(), 21)]);
}

#[test]
fn an_empty_request_succeeds_and_a_bad_span_is_counted() {
    let receiver = Receiver::new();
    assert_eq!(
        [
            receiver.post(&[JSON], "{}").0,
            receiver.post(&[JSON], r#"{"resourceSpans":[]}"#).0,
            receiver.post(&[PROTOBUF], "").0
        ],
        [200; 3]
    );
    let body = GENAI.lines().next().unwrap().replacen("spanId", "other", 1);
    let answer = r#"{"partialSuccess":{"rejectedSpans":1,"errorMessage":"the span has no `spanId`"}}"#;
    assert_eq!(receiver.post(&[JSON], body), (200, answer.into()));
}

#[test]
fn what_is_refused_leaves_nothing_behind() {
    let receiver = Receiver::new();
    let body = GENAI.lines().next().unwrap().as_bytes();
    let inflating = gzip(&vec![b' '; 1 << 20]).repeat(33);
    for (status, words, answer) in [
        (403, "web pages", receiver.post(&[JSON, "Origin: https://example.com"], body)),
        (403, "localhost", receiver.post(&[JSON, "Host: example.com"], body)),
        (415, "application/json", receiver.post(&["Content-Type: text/plain"], body)),
        (415, "gzip", receiver.post(&[JSON, "Content-Encoding: br"], body)),
        (413, "32 MiB", receiver.post(&[JSON, "Content-Length: 40000000"], "")),
        (413, "32 MiB", receiver.post(&[JSON, GZIP], inflating)),
        (400, "gzip", receiver.post(&[JSON, GZIP], body)),
        (400, "not valid JSON", receiver.post(&[JSON], &body[..100])),
        (400, "resourceSpans", receiver.post(&[JSON], r#"{"type":"run.started","at":1}"#)),
        (400, "ExportTraceServiceRequest", receiver.post(&[PROTOBUF], &GENAI_PROTOBUF[..500])),
        (404, "/v1/traces", receiver.send("POST /v1/metrics", &[JSON], b"{}")),
        (405, "POST", receiver.send("GET /v1/traces", &[], b"")),
    ] {
        assert!(answer.0 == status && answer.1.contains(words), "{status} {answer:?}");
    }
    assert_eq!(receiver.runs(), []);
}

#[test]
fn the_port_is_held_until_the_listener_is_dropped() {
    let Receiver { listener, engine, _home } = Receiver::new();
    let port = listener.port();
    assert!(
        engine
            .listen(port, &ReadOptions::default())
            .is_err_and(|error| error.message.contains("another program has it"))
    );
    drop(listener);
    assert_eq!(engine.listen(port, &ReadOptions::default()).unwrap().port(), port);
}

#[test]
fn stalled_uploads_hold_up_nobody_and_a_hang_up_is_called_so() {
    let receiver = Receiver::new();
    let stall = |_| {
        let mut socket = TcpStream::connect(("127.0.0.1", receiver.listener.port())).unwrap();
        write!(socket, "POST /v1/traces HTTP/1.1\r\nHost: localhost\r\n{JSON}\r\nContent-Length: 1000\r\n\r\n{{")
            .unwrap();
        socket
    };
    let stalled: Vec<_> = (0..8).map(stall).collect();
    assert_eq!(receiver.post(&[JSON], "{}").0, 200);
    assert!(
        receiver.listener.reports().next().unwrap().is_ok(),
        "it was answered only after a stalled one had timed out"
    );
    drop(stalled);
    assert!(receiver.listener.reports().next().unwrap().unwrap_err().message.contains("hung up"));
}

#[test]
fn spans_of_a_deleted_trace_are_counted_as_rejected() {
    let body = GENAI.lines().next().unwrap();
    let rejected = format!(r#""rejectedSpans":{}"#, body.matches("\"spanId\"").count());
    for cause in ["forgotten", "[retention]"] {
        let receiver = Receiver::new();
        receiver.post(&[JSON], body);
        if cause == "forgotten" {
            receiver.engine.forget(&receiver.engine.runs_to_forget(&Filter::default(), None).unwrap()).unwrap();
        } else {
            std::fs::write(receiver.engine.home().join("settings.toml"), "[retention]\nmax_age_days = 1\n").unwrap();
        }
        let (status, answer) = receiver.post(&[JSON], body);
        assert!(status == 200 && answer.contains(&rejected) && answer.contains(cause), "{answer}");
        assert_eq!(receiver.runs(), []);
    }
}

#[test]
fn unknown_protobuf_fields_are_passed_over() {
    let receiver = Receiver::new();
    // Field 15 as a number, as eight bytes and as four.
    let unknown: &[u8] = &[0x78, 0x96, 0x01, 0x79, 1, 2, 3, 4, 5, 6, 7, 8, 0x7d, 1, 2, 3, 4];
    assert_eq!(receiver.post(&[PROTOBUF], [unknown, GENAI_PROTOBUF, unknown].concat()), (200, String::new()));
    assert_eq!(receiver.runs(), [("succeeded".into(), 12)]);
}

#[test]
fn log_records_that_name_no_span_are_counted() {
    let receiver = Receiver::new();
    let body = r#"{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"up"}},{}]}]}]}"#;
    let (status, answer) = receiver.send("POST /v1/logs", &[JSON], body.as_bytes());
    assert!(status == 200 && answer.contains(r#""rejectedLogRecords":2"#), "{answer}");
    assert_eq!(receiver.runs(), []);
}

#[test]
fn a_busy_port_for_grpc_leaves_http_open() {
    let (receiver, taken) = (Receiver::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let listener = receiver.engine.listen_on(0, taken.local_addr().unwrap().port(), &ReadOptions::default()).unwrap();
    assert!(listener.grpc_port().unwrap_err().message.contains("another program has it"));
    assert_eq!(Receiver { listener, ..receiver }.post(&[JSON], "{}").0, 200);
}

/// The `grpc-status` of the answer to one message.
fn export_over_grpc(port: u16, method: &str, message: &[u8], is_packed: bool) -> String {
    let framed = [&[is_packed.into()][..], &(message.len() as u32).to_be_bytes(), message].concat();
    let request = axum::http::Request::post(format!("http://localhost/opentelemetry.proto.collector.{method}"));
    let request = request.header("content-type", "application/grpc").header("grpc-encoding", "gzip");
    tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap().block_on(async {
        let socket = tokio::net::TcpStream::connect(("127.0.0.1", port)).await.unwrap();
        let (client, connection) = h2::client::handshake(socket).await.unwrap();
        tokio::spawn(connection);
        let (answer, mut body) = client.ready().await.unwrap().send_request(request.body(()).unwrap(), false).unwrap();
        body.send_data(framed.into(), true).unwrap();
        let (head, mut body) = answer.await.unwrap().into_parts();
        let fields = match head.headers.contains_key("grpc-status") {
            true => head.headers,
            false => {
                while body.data().await.is_some() {}
                body.trailers().await.unwrap().unwrap()
            }
        };
        fields["grpc-status"].to_str().unwrap().to_owned()
    })
}

#[test]
fn grpc_has_a_port_of_its_own_and_goes_to_the_other_when_that_is_busy() {
    const TRACES: &str = "trace.v1.TraceService/Export";
    let receiver = Receiver::new();
    let port = receiver.listener.grpc_port().unwrap();
    assert_eq!(export_over_grpc(port, TRACES, GENAI_PROTOBUF, false), "0");
    assert_eq!(receiver.runs(), [("succeeded".into(), 12)]);
    assert_eq!(export_over_grpc(port, "logs.v1.LogsService/Export", b"", false), "0");
    assert_eq!(export_over_grpc(port, TRACES, b"\x0a\xff", false), "3");
    assert_eq!(export_over_grpc(port, "metrics.v1.MetricsService/Export", b"", false), "12");

    let second = receiver.engine.listen_on(0, port, &ReadOptions::default()).unwrap();
    assert!(second.grpc_port().is_err());
    assert_eq!(export_over_grpc(second.port(), TRACES, &gzip(GENAI_PROTOBUF), true), "0");
    assert_eq!(receiver.runs(), [("succeeded".into(), 12)]);
}
