//! The small text files that users write: settings, prices, graphs and rules.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result};

const LIMIT_MIB: u64 = 16;

/// Reads UTF-8, or UTF-16 with its byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let file = File::open(path).map_err(Error::at(path))?;
    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut bytes = Vec::new();
    decoder.take((LIMIT_MIB << 20) + 1).read_to_end(&mut bytes).map_err(Error::at(path))?;
    if bytes.len() as u64 > LIMIT_MIB << 20 {
        return Err(Error::invalid(format!("{} is larger than the limit of {LIMIT_MIB} MiB", path.display())));
    }
    String::from_utf8(bytes)
        .map_err(|_| Error::invalid(format!("{} is not UTF-8 text: save it as UTF-8", path.display())))
}

/// The text of a graph file that parses.
pub(crate) fn read_graph(path: &Path) -> Result<String> {
    let text = read_text(path)?;
    rastro_analysis::graph::parse(&text).map_err(|error| Error::in_file(path, error.line, error.cause))?;
    Ok(text)
}
