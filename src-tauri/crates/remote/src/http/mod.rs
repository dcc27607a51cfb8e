//! Requests to one store: its secret, the proxy, TLS, timeouts and retries. No redirect is ever followed.

mod answer;
mod causes;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rastro_engine::{Error, Result};
use rastro_model::Json;
use ureq::http::{Method, Request, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

pub(crate) use self::answer::Answer;
use self::causes::Route;
pub(crate) use self::causes::{failed, is_timeout, shortened};
use crate::{Remote, RemoteKind, Work};

const DEFAULT_TIMEOUT_S: u32 = 60;

/// The statuses of a server that is busy or restarting.
const PASSING: [u16; 4] = [429, 502, 503, 504];
const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(crate) type Params = Vec<(String, String)>;

pub(crate) fn param(name: &str, value: impl ToString) -> (String, String) {
    (name.to_owned(), value.to_string())
}

pub(crate) fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

#[derive(Clone)]
pub(crate) struct Http {
    agent: Agent,
    route: Route,
    authorization: Option<String>,
    /// The secret, in each spelling that a server might repeat.
    secrets: Vec<String>,
    pub work: Work,
}

impl Http {
    pub fn new(remote: &Remote, work: Work) -> Result<Self> {
        let secret = remote.secret()?;
        let (scheme, credentials) = match (remote.kind, &remote.user, &secret) {
            (RemoteKind::Phoenix, _, key) => ("Bearer", key.as_ref().map(|key| key.trim().to_owned())),
            (_, None, None) => ("Basic", None),
            (_, user, password) => {
                let (user, password) = (user.as_deref().unwrap_or("default"), password.as_deref().unwrap_or_default());
                ("Basic", Some(BASE64_STANDARD.encode(format!("{user}:{password}"))))
            }
        };
        let spellings = secret.iter().flat_map(|secret| [secret.trim().to_owned(), escaped(secret)]);
        let secrets = credentials.iter().cloned().chain(spellings).filter(|it| !it.is_empty()).collect();

        let proxy = proxy_for(&remote.uri().ok_or_else(|| Error::invalid("the URL is not valid"))?)?;
        let route = Route {
            url: remote.url.trim_end_matches('/').to_owned(),
            proxy: proxy.as_ref().map(|proxy| format!("{}:{}", proxy.host(), proxy.port())),
            timeout: Duration::from_secs(remote.timeout_s.unwrap_or(DEFAULT_TIMEOUT_S).into()),
        };
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is far quicker to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .user_agent(concat!("rastro/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build())
            .proxy(proxy)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_resolve(Some(route.timeout))
            .timeout_connect(Some(route.timeout))
            .timeout_per_write(Some(route.timeout))
            .timeout_per_read(Some(route.timeout));
        let authorization = credentials.map(|credentials| format!("{scheme} {credentials}"));
        Ok(Self { agent: config.build().into(), route, authorization, secrets, work })
    }

    pub fn without_secret(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
    }

    /// A GET, or with a body a POST. While the store is busy, it is asked again. Other statuses are the caller's.
    pub fn send(&self, path: &str, params: &[(String, String)], body: Option<&str>) -> Result<Answer> {
        for attempt in 1.. {
            let answer = Answer::to(self.request(path, params, body)?, self, None)?;
            if let Some(place) = answer.header("location").filter(|_| (300..400).contains(&answer.status)) {
                let place = place.split('?').next().unwrap_or_default();
                return Err(failed(format!(
                    "the store redirects to {place}, and Rastro follows no redirect: add the remote with the right URL"
                )));
            }
            if !PASSING.contains(&answer.status) {
                return Ok(answer);
            }
            let pause =
                answer.header("retry-after").and_then(retry_after).unwrap_or(FIRST_PAUSE * (1 << (attempt - 1)));
            if pause > LONGEST_PAUSE || attempt == ATTEMPTS {
                let status = answer.status;
                let state = if status == 429 { "limits the rate of requests" } else { "is not available" };
                let patience = match attempt {
                    ATTEMPTS => format!("after {ATTEMPTS} attempts"),
                    _ => format!("and asks to wait {} s", pause.as_secs()),
                };
                return Err(failed(format!("the store {state} (HTTP {status}), {patience}{}", self.words_of(answer))));
            }
            self.work.wait(pause)?;
        }
        unreachable!("the last attempt returns")
    }

    /// One short POST, which is made although the work has been cancelled.
    pub fn send_last_words(&self, body: &str, patience: Duration) -> Result<Answer> {
        let uncancelled = Self { work: Work::default(), ..self.clone() };
        Answer::to(self.request("/", &[], Some(body))?, &uncancelled, Some(patience))
    }

    fn request(&self, path: &str, params: &[(String, String)], body: Option<&str>) -> Result<Request<String>> {
        let query: Vec<_> = params.iter().map(|(name, value)| format!("{name}={}", escaped(value))).collect();
        let mark = if query.is_empty() { "" } else { "?" };
        let mut request = Request::builder()
            .method(if body.is_some() { Method::POST } else { Method::GET })
            .uri(format!("{}{path}{mark}{}", self.route.url, query.join("&")));
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        let unfit = |cause| Error::invalid(format!("the secret or a condition does not fit into a request: {cause}"));
        request.body(body.unwrap_or_default().to_owned()).map_err(unfit)
    }

    /// Hands over the `data` of each page, for as long as `take` says so. `absent` is what a 404 means.
    pub fn pages(
        &self,
        (path, absent): (&str, &str),
        params: &[(String, String)],
        cursor_in: fn(Json<'_>) -> Option<Json<'_>>,
        mut take: impl FnMut(Json<'_>) -> Result<bool>,
    ) -> Result<()> {
        let (mut cursor, mut cursors) = (None, HashSet::new());
        loop {
            let answer = self.send(path, &[params, cursor.as_slice()].concat(), None)?;
            let text = match answer.status {
                200 => answer.text()?,
                404 => return Err(Error::not_found(format!("{absent} (HTTP 404){}", self.words_of(answer)))),
                _ => return Err(self.refusal(answer)),
            };
            let unknown = || failed("the answer is no page of this kind of store's API: check the URL and the kind");
            let broken = |cause| failed(format!("the answer broke off, or is damaged: {cause}"));
            let is_object = text.trim_start().starts_with('{');
            let page = Json::parse(&text).map_err(|cause| if is_object { broken(cause) } else { unknown() })?;
            let wants_more = take(page.get("data").filter(|data| data.is_array()).ok_or_else(unknown)?)?;
            match cursor_in(page).and_then(Json::as_str).filter(|next| wants_more && !next.is_empty()) {
                Some(next) if cursors.insert(next.to_string()) => cursor = Some(param("cursor", next)),
                Some(_) => return Err(failed("the store's pages go round in a circle")),
                None => return Ok(()),
            }
        }
    }

    /// The error for a status that the caller has no words of its own for.
    pub fn refusal(&self, answer: Answer) -> Error {
        let status = answer.status;
        let cause = match status {
            401 | 403 if self.authorization.is_none() => "authentication failed: the store wants a password or a key",
            401 | 403 => "authentication failed: the store refused the password or the key",
            407 => "the proxy wants a password",
            408 => "the request timed out on the server",
            500.. => "the store failed",
            _ => "the store refused the request",
        };
        failed(format!("{cause} (HTTP {status}){}", self.words_of(answer)))
    }

    /// What the server says about an error, after a colon. A page of markup says nothing.
    fn words_of(&self, answer: Answer) -> String {
        let text = answer.beginning();
        let stated = Json::parse(&text).ok().and_then(|json| json.text("message").or_else(|| json.text("detail")));
        match stated.as_deref().unwrap_or(&text).trim() {
            words if words.is_empty() || words.starts_with('<') => String::new(),
            words => format!(": {}", shortened(&self.without_secret(words))),
        }
    }
}

/// As curl chooses it: the variable for the URL's scheme, else `ALL_PROXY`, unless `NO_PROXY` lists the host.
fn proxy_for(uri: &Uri) -> Result<Option<Proxy>> {
    let names = [uri.scheme_str().unwrap_or_default(), "all"].map(|scheme| format!("{scheme}_proxy"));
    let mut names = names.into_iter().flat_map(|name| [name.clone(), name.to_uppercase()]);
    let set = names.find_map(|name| Some((std::env::var(&name).ok().filter(|value| !value.is_empty())?, name)));
    let is_exempt = Proxy::try_from_env().is_some_and(|any| any.is_no_proxy(uri));
    let parse = |(value, name): (String, String)| {
        Proxy::new(&value).map_err(|_| Error::invalid(format!("{name} does not hold the URL of a proxy")))
    };
    set.filter(|_| !is_exempt).map(parse).transpose()
}

/// Seconds, or a date.
fn retry_after(header: &str) -> Option<Duration> {
    let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
    let seconds = header.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| httpdate::parse_http_date(header).ok().map(until))
}
