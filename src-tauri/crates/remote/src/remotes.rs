//! The stores that the user has named, in `remotes.toml` beside the settings. The file never holds a secret.

use std::fs;
use std::io::Write;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use rastro_engine::{Error, Result, library_home, read_text};
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ureq::http::Uri;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum RemoteKind {
    ClickHouse,
    Langfuse,
    Phoenix,
}

impl FromStr for RemoteKind {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        serde_json::from_value(word.to_lowercase().into())
            .map_err(|_| Error::invalid("the kinds of store are clickhouse, langfuse and phoenix"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Remote {
    pub name: String,
    pub kind: RemoteKind,
    pub url: String,
    /// ClickHouse's table of spans, as `TABLE` or `DATABASE.TABLE`.
    pub table: Option<String>,
    /// Phoenix's project.
    pub project: Option<String>,
    /// ClickHouse's user, or Langfuse's public key.
    pub user: Option<String>,
    /// The name of the environment variable that holds the password or the key.
    pub secret_env: Option<String>,
    /// For how long the store may be silent.
    pub timeout_s: Option<u32>,
}

impl Remote {
    /// No message repeats the URL or the variable's name, where a secret may have been put by mistake.
    fn check(&self) -> Result<()> {
        let is_word = |text: &str, marks: &str| {
            text.starts_with(|first: char| first != '-')
                && text.chars().all(|letter| letter.is_alphanumeric() || marks.contains(letter))
        };
        let is_variable = |name: &String| is_word(name, "_") && !name.starts_with(|first: char| first.is_numeric());
        let uri = self.uri().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let is = |kind| self.kind == kind;
        let faults = [
            (!is_word(&self.name, "-_."), "a remote's name is made of letters, digits, `-`, `_` and `.`"),
            (
                self.url.contains('@'),
                "the URL holds a user or a password, which would be stored: give them with --user and --secret-env",
            ),
            (
                self.url.contains(['?', '#']),
                "the URL must end with its host or its path: what follows `?` or `#` could hold a secret",
            ),
            (uri.is_none(), "the URL must be like https://host or http://host:port"),
            (
                self.secret_env.as_ref().is_some_and(|name| !is_variable(name)),
                "--secret-env takes the name of an environment variable, such as CH_PASSWORD, and not the secret",
            ),
            (self.table.is_some() && !is(RemoteKind::ClickHouse), "only clickhouse takes --table"),
            (
                self.table.as_ref().is_some_and(|table| table.splitn(2, '.').any(str::is_empty)),
                "--table is TABLE or DATABASE.TABLE",
            ),
            (self.project.is_some() && !is(RemoteKind::Phoenix), "only phoenix takes --project"),
            (
                self.project.as_ref().is_some_and(|name| name.is_empty() || name.contains(['/', '?', '#'])),
                "Phoenix finds no project by an empty name, or one with `/`, `?` or `#`: give --project its id",
            ),
            (self.user.is_some() && is(RemoteKind::Phoenix), "phoenix takes no --user, only a key in --secret-env"),
            (
                is(RemoteKind::Langfuse) && (self.user.is_none() || self.secret_env.is_none()),
                "langfuse needs the public key as --user, and the variable with the secret key as --secret-env",
            ),
            (
                is(RemoteKind::Langfuse) && self.user.as_ref().is_some_and(|key| key.starts_with("sk-")),
                "--user takes the public key, pk-lf-…, and this is the secret one",
            ),
            (self.timeout_s == Some(0), "--timeout must be a second at least"),
        ];
        faults.into_iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, fault)| Err(Error::invalid(fault)))
    }

    pub(crate) fn uri(&self) -> Option<Uri> {
        let uri: Uri = self.url.parse().ok()?;
        let (authority, host) = (uri.authority()?, uri.host().filter(|host| !host.is_empty())?);
        // The client would take a port that is no number for the usual one.
        (authority.as_str() == host || authority.port().is_some()).then_some(uri)
    }

    /// Whether the secret would cross a network unencrypted.
    pub fn exposes_secret(&self) -> bool {
        let is_local = |host: &str| {
            host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
        };
        let is_open = |uri: Uri| uri.scheme_str() == Some("http") && !uri.host().is_some_and(is_local);
        self.secret_env.is_some() && self.uri().is_some_and(is_open)
    }

    pub(crate) fn secret(&self) -> Result<Option<String>> {
        let read = |name: &String| {
            let unset = || Error::invalid(format!("the environment variable {name}, for the secret, is not set"));
            std::env::var(name).map_err(|_| unset())
        };
        self.secret_env.as_ref().map(read).transpose()
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    remote: Vec<Remote>,
}

pub struct Remotes {
    home: PathBuf,
}

impl Remotes {
    /// Those of the user's library.
    pub fn of_the_library() -> Result<Self> {
        Ok(Self::in_folder(&library_home()?))
    }

    pub fn in_folder(home: &Path) -> Self {
        Self { home: home.to_owned() }
    }

    fn path(&self) -> PathBuf {
        self.home.join("remotes.toml")
    }

    pub fn list(&self) -> Result<Vec<Remote>> {
        let path = self.path();
        let text = if path.exists() { read_text(&path)? } else { String::new() };
        // The parser's full message would quote the line, which may hold a password.
        let file: File = toml::from_str(&text).map_err(|cause| {
            let line = cause.span().map(|span| text[..span.start].split('\n').count());
            Error::in_file(&path, line, cause.message())
        })?;
        file.remote.iter().try_for_each(Remote::check).map_err(|fault| Error::in_file(&path, None, fault))?;
        Ok(file.remote)
    }

    pub fn get(&self, name: &str) -> Result<Remote> {
        let mut all = self.list()?;
        let place = place_of(name, &all)?;
        Ok(all.swap_remove(place))
    }

    pub fn add(&self, remote: Remote) -> Result<()> {
        remote.check()?;
        self.change(|all| {
            if all.iter().any(|known| known.name == remote.name) {
                return Err(Error::invalid(format!("there is a remote `{}` already: remove it first", remote.name)));
            }
            all.push(remote);
            Ok(())
        })
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.change(|all| place_of(name, all).map(|place| drop(all.remove(place))))
    }

    fn change(&self, edit: impl FnOnce(&mut Vec<Remote>) -> Result<()>) -> Result<()> {
        let (path, mut folder) = (self.path(), fs::DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.home).map_err(Error::at(&self.home))?;
        let turn = fs::File::create(path.with_extension("lock")).map_err(Error::at(&path))?;
        turn.lock().map_err(Error::at(&path))?;

        let mut remote = self.list()?;
        edit(&mut remote)?;
        let text = toml::to_string(&File { remote }).map_err(Error::invalid)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.home).map_err(Error::at(&path))?;
        file.write_all(text.as_bytes()).and_then(|()| file.as_file().sync_all()).map_err(Error::at(&path))?;
        file.persist(&path).map(drop).map_err(Error::at(&path))
    }
}

fn place_of(name: &str, all: &[Remote]) -> Result<usize> {
    all.iter().position(|remote| remote.name == name).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|remote| remote.name.as_str()).collect();
        Error::not_found(match names[..] {
            [] => format!("there is no remote `{name}`, nor any other: see `rastro remote add --help`"),
            _ => format!("there is no remote `{name}`, only {}", names.join(", ")),
        })
    })
}
