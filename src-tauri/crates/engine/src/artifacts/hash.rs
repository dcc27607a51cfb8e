//! SHA-256 hashes, and the references that name them.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{Error, Result};

const DIGITS: usize = 64;

/// The file's `artifact_ref`: `sha256:` and 64 digits.
pub fn reference_of(path: &Path) -> Result<String> {
    Ok(format!("sha256:{}", hash_file(path).map_err(Error::at(path))?))
}

pub(super) fn hash_file(path: &Path) -> io::Result<String> {
    copy_and_hash(&mut File::open(path)?, &mut io::sink())
}

pub(super) fn hash_text(bytes: &(impl AsRef<[u8]> + ?Sized)) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub(super) fn copy_and_hash(from: &mut dyn Read, to: &mut dyn Write) -> io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            count => {
                hasher.update(&buffer[..count]);
                to.write_all(&buffer[..count])?;
            }
        }
    }
}

/// Whether this is a whole hash in lower case, and so safe as a file name.
pub(super) fn is_hash(text: &str) -> bool {
    text.len() == DIGITS && is_hex(text)
}

/// The digits of a reference in lower case, be it whole or shortened (`sha256:41c9…`).
pub(super) fn digits_of(reference: &str) -> Option<&str> {
    let digits = reference.strip_prefix("sha256:").unwrap_or(reference).trim_end_matches(['.', '…']);
    ((1..=DIGITS).contains(&digits.len()) && is_hex(digits)).then_some(digits)
}

pub(super) fn is_whole(reference: &str) -> bool {
    digits_of(reference).is_some_and(is_hash)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
