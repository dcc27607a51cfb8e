//! The answers that the OTLP specification asks for, in the encoding of the request.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use prost::Message;
use serde_json::{Value, json};

use super::grpc;
use crate::AddReport;

#[derive(Clone, Copy)]
pub enum Encoding {
    Json,
    Protobuf,
    Grpc,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    Traces,
    Logs,
}

impl Signal {
    pub fn at(path: &str) -> Option<Self> {
        match path {
            "/v1/traces" | "/opentelemetry.proto.collector.trace.v1.TraceService/Export" => Some(Self::Traces),
            "/v1/logs" | "/opentelemetry.proto.collector.logs.v1.LogsService/Export" => Some(Self::Logs),
            _ => None,
        }
    }
}

/// What a request added, and how many of its spans or log records were left out.
pub struct Receipt {
    pub signal: Signal,
    pub report: AddReport,
    pub rejected: usize,
}

pub struct Refusal {
    status: StatusCode,
    pub cause: String,
}

impl Refusal {
    pub fn new(status: StatusCode, cause: impl ToString) -> Self {
        Self { status, cause: cause.to_string() }
    }
}

/// The answers to traces and to logs have the same fields, under other names.
#[derive(Message)]
struct ExportResponse {
    #[prost(message, tag = "1")]
    partial_success: Option<PartialSuccess>,
}

#[derive(Message)]
struct PartialSuccess {
    #[prost(int64, tag = "1")]
    rejected: i64,
    #[prost(string, tag = "2")]
    error_message: String,
}

/// `google.rpc.Status`, whose code the specification leaves unused.
#[derive(Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

impl Encoding {
    pub fn of(content_type: &str) -> Option<Self> {
        let name = content_type.split(';').next()?.trim().trim_end_matches("+proto");
        [Self::Json, Self::Protobuf, Self::Grpc]
            .into_iter()
            .find(|encoding| name.eq_ignore_ascii_case(encoding.content_type()))
    }

    fn content_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Protobuf => "application/x-protobuf",
            Self::Grpc => grpc::CONTENT_TYPE,
        }
    }

    pub fn success(self, Receipt { signal, report, rejected }: &Receipt) -> Response {
        let (rejected, cause) = (*rejected as i64, report.warnings.first().map(|first| first.cause.clone()));
        let key = if *signal == Signal::Logs { "rejectedLogRecords" } else { "rejectedSpans" };
        let json =
            cause.as_ref().map_or(json!({}), |cause| json!({"partialSuccess": {key: rejected, "errorMessage": cause}}));
        let partial_success = cause.map(|error_message| PartialSuccess { rejected, error_message });
        self.respond(StatusCode::OK, &ExportResponse { partial_success }, &json)
    }

    pub fn refusal(self, Refusal { status, cause }: &Refusal) -> Response {
        match self {
            Self::Grpc => grpc::refusal(*status, cause),
            _ => self.respond(*status, &Status { message: cause.clone() }, &json!({"message": cause})),
        }
    }

    fn respond(self, status: StatusCode, message: &impl Message, json: &Value) -> Response {
        let bytes = match self {
            Self::Json => json.to_string().into_bytes(),
            Self::Protobuf => message.encode_to_vec(),
            Self::Grpc => return grpc::success(&message.encode_to_vec()),
        };
        (status, [(header::CONTENT_TYPE, self.content_type())], bytes).into_response()
    }
}
