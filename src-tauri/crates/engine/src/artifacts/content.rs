//! What kind of thing some bytes are.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use image::ImageFormat;
use rastro_model::{ArtifactClaim, ArtifactState, FoundBytes};
use serde::{Deserialize, Serialize};

use super::picture;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Content {
    size: u64,
    /// By the file's first bytes if it is a picture, else by the name under which it was first found.
    media_type: Option<String>,
    /// For a picture: its size, or why it does not decode.
    picture: Option<Result<(u32, u32), String>>,
}

impl Content {
    pub fn read(path: &Path) -> io::Result<Self> {
        let format = picture::format_of(&head(path, 32)?);
        Ok(Self {
            size: path.metadata()?.len(),
            media_type: format.map(|format| format.to_mime_type()).or_else(|| type_by_name(path)).map(String::from),
            picture: format.map(|_| picture::dimensions(path)),
        })
    }

    /// What these bytes, which have this hash, are to a claim that they answer.
    pub fn found(&self, claim: &ArtifactClaim, hash: &str, state: ArtifactState) -> FoundBytes {
        let claimed = claim.media_type.as_ref().map(|name| name.to_ascii_lowercase());
        let named = claim.path.as_ref().and_then(|path| type_by_name(Path::new(path))).map(String::from);
        let stated = claimed.or(named).or_else(|| self.media_type.clone());
        let should_decode = stated.as_ref().and_then(ImageFormat::from_mime_type).is_some_and(picture::is_supported);
        let problem = match &self.picture {
            Some(decoded) => decoded.clone().err(),
            None if !should_decode => None,
            None if self.size == 0 => Some("The image is an empty file.".into()),
            None => Some("It is named or typed as an image, but holds no PNG, JPEG, WebP or GIF.".into()),
        };
        FoundBytes {
            state: if problem.is_some() && state == ArtifactState::Verified { ArtifactState::Corrupt } else { state },
            hash: Some(hash.into()),
            size_bytes: Some(self.size),
            media_type: if self.picture.is_some() { self.media_type.clone() } else { stated },
            dimensions: self.picture.clone().and_then(Result::ok),
            problem,
        }
    }
}

/// The first bytes of a file, up to a limit.
pub(super) fn head(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn type_by_name(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?.to_str()?.to_ascii_lowercase();
    Some(match extension.as_str() {
        "txt" | "log" => "text/plain",
        "md" | "markdown" => "text/markdown",
        "csv" => "text/csv",
        "html" | "htm" => "text/html",
        "json" => "application/json",
        "svg" => "image/svg+xml",
        "pdf" => "application/pdf",
        "zip" => "application/zip",
        "mp3" => "audio/mpeg",
        "wav" => "audio/wav",
        "mp4" => "video/mp4",
        other => ImageFormat::from_extension(other)?.to_mime_type(),
    })
}
