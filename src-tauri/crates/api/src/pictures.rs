//! The pictures of artifacts, which go to the window as bytes and not as JSON.

use rastro_engine::{Error, Result};

use crate::Api;
use crate::panics::guarded;

const PNG: &str = "image/png";
const SMALL_SIDE: u32 = 256;
const LARGE_SIDE: u32 = 2048;

impl Api {
    /// A raster picture and its media type. The vault refuses a `hash` that is not 64 hexadecimal digits.
    pub fn picture(&self, hash: &str, query: Option<&str>) -> Result<(Vec<u8>, &'static str)> {
        guarded(|| {
            let engine = self.engine()?;
            let vault = engine.vault();
            match query.map(|query| query.split_once('=')) {
                None => vault.picture(hash),
                Some(Some(("size", "small"))) => Ok((vault.thumbnail(hash, SMALL_SIDE)?, PNG)),
                Some(Some(("size", "large"))) => Ok((vault.thumbnail(hash, LARGE_SIDE)?, PNG)),
                Some(Some(("against", other))) => Ok((vault.difference_mask(hash, other)?, PNG)),
                Some(_) => Err(Error::invalid("Ask for size=small, size=large or against=HASH.")),
            }
        })
    }
}
