//! Why a request failed, in words that say what to mend.

use std::io::ErrorKind;
use std::time::Duration;

use rastro_engine::{Error, ErrorCode};

/// So much of a server's own message is shown.
const LONGEST_MESSAGE: usize = 400;

const TIMED_OUT: &str = "timed out";

pub(crate) fn is_timeout(error: &Error) -> bool {
    error.message.starts_with(TIMED_OUT)
}

pub(crate) fn failed(message: impl ToString) -> Error {
    Error::new(ErrorCode::Io, message)
}

pub(crate) fn shortened(message: &str) -> String {
    let line = message.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > LONGEST_MESSAGE {
        format!("{}…", &line[..line.floor_char_boundary(LONGEST_MESSAGE)])
    } else {
        line
    }
}

#[derive(Clone)]
pub(super) struct Route {
    pub url: String,
    pub proxy: Option<String>,
    pub timeout: Duration,
}

impl Route {
    /// `has_begun` says that the answer's headers had arrived.
    pub fn explain(&self, error: ureq::Error, has_begun: bool) -> Error {
        use ureq::Error::{HostNotFound, Io, Rustls, Timeout};
        let through = self.proxy.as_ref().map(|proxy| format!(" through the proxy {proxy}")).unwrap_or_default();
        let place = format!("{}{through}", self.url);
        let tls = match &error {
            Rustls(cause) => Some(cause),
            Io(cause) => cause.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        let is_unknown_host = |cause: &std::io::Error| cause.to_string().contains("failed to lookup address");
        failed(match (&error, tls) {
            (Timeout(_), _) => format!(
                "{TIMED_OUT}: {place} was silent for {} s. A remote can be added with a longer --timeout",
                self.timeout.as_secs()
            ),
            _ if has_begun => format!("the answer broke off ({error})"),
            (_, Some(rustls::Error::InvalidCertificate(cause))) => {
                format!("the certificate of {place} is not trusted by this system: {cause}")
            }
            (_, Some(rustls::Error::InvalidMessage(_))) => format!("{place} does not speak TLS: try http://"),
            (_, Some(cause)) => format!("TLS with {place} failed: {cause}"),
            (Io(cause), _) if cause.kind() == ErrorKind::ConnectionRefused => {
                format!("connection refused by {place}: check the port, and that the server is running")
            }
            (Io(cause), _) if !is_unknown_host(cause) => format!("the connection to {place} failed: {cause}"),
            (HostNotFound | Io(_), _) => format!("the host of {place} was not found"),
            _ => format!("the request to {place} failed: {error}"),
        })
    }
}
