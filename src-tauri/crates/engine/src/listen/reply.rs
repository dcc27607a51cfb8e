//! The answers that the OTLP specification asks for, in the encoding of the request.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use prost::Message;
use serde::Serialize;

use crate::{AddReport, to_json};

#[derive(Clone, Copy)]
pub enum Encoding {
    Json,
    Protobuf,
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

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct ExportResponse {
    #[prost(message, tag = "1")]
    #[serde(skip_serializing_if = "Option::is_none")]
    partial_success: Option<PartialSuccess>,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct PartialSuccess {
    #[prost(int64, tag = "1")]
    rejected_spans: i64,
    #[prost(string, tag = "2")]
    error_message: String,
}

/// `google.rpc.Status`, whose code the specification leaves unused.
#[derive(Message, Serialize)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

impl Encoding {
    pub fn of(content_type: &str) -> Option<Self> {
        let name = content_type.split(';').next()?.trim();
        [Self::Json, Self::Protobuf].into_iter().find(|encoding| name.eq_ignore_ascii_case(encoding.content_type()))
    }

    fn content_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Protobuf => "application/x-protobuf",
        }
    }

    pub fn success(self, report: &AddReport) -> Response {
        let partial_success = report.warnings.first().map(|first| PartialSuccess {
            rejected_spans: report.warnings.len() as i64 + report.unlisted_warnings as i64,
            error_message: first.cause.clone(),
        });
        self.respond(StatusCode::OK, &ExportResponse { partial_success })
    }

    pub fn refusal(self, refusal: &Refusal) -> Response {
        self.respond(refusal.status, &Status { message: refusal.cause.clone() })
    }

    fn respond(self, status: StatusCode, body: &(impl Message + Serialize)) -> Response {
        let bytes = match self {
            Self::Json => to_json(body).into_bytes(),
            Self::Protobuf => body.encode_to_vec(),
        };
        (status, [(header::CONTENT_TYPE, self.content_type())], bytes).into_response()
    }
}
