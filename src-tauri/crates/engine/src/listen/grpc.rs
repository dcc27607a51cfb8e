//! OTLP over gRPC: one message each way, behind a prefix of five bytes, and the status in trailers.

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, Full};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

pub const CONTENT_TYPE: &str = "application/grpc";

/// The one message of a request's body, and whether it is compressed.
pub fn message(body: &Bytes) -> Option<(Bytes, bool)> {
    let (&[flag, a, b, c, d], rest) = body.split_first_chunk()?;
    (flag <= 1 && u32::from_be_bytes([a, b, c, d]) as usize == rest.len()).then(|| (body.slice(5..), flag == 1))
}

pub fn success(message: &[u8]) -> Response {
    let framed = [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat();
    let body = Full::from(framed).with_trailers(async { Some(Ok(status(0, ""))) });
    ([(header::CONTENT_TYPE, CONTENT_TYPE)], Body::new(body)).into_response()
}

/// An exporter sends again after `UNAVAILABLE`, as it does after a 503.
pub fn refusal(over_http: StatusCode, cause: &str) -> Response {
    let code = match over_http {
        StatusCode::BAD_REQUEST => 3,
        StatusCode::REQUEST_TIMEOUT => 4,
        StatusCode::FORBIDDEN => 7,
        StatusCode::PAYLOAD_TOO_LARGE => 8,
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED | StatusCode::UNSUPPORTED_MEDIA_TYPE => 12,
        StatusCode::SERVICE_UNAVAILABLE => 14,
        _ => 13,
    };
    ([(header::CONTENT_TYPE, CONTENT_TYPE)], status(code, cause)).into_response()
}

fn status(code: u16, message: &str) -> HeaderMap {
    let mut fields = HeaderMap::new();
    fields.insert("grpc-status", code.into());
    if let Ok(message) = HeaderValue::try_from(utf8_percent_encode(message, NON_ALPHANUMERIC).to_string()) {
        fields.insert("grpc-message", message);
    }
    fields
}
