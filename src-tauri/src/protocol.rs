//! `artifact://localhost/HASH`: the only way by which bytes reach the page. It takes hashes, never paths, and answers
//! only with raster pictures.

use rastro_engine::{Error, Result};
use tauri::http::{Request, Response, StatusCode, Uri, header};
use tauri::{Manager, UriSchemeContext, UriSchemeResponder, Wry};

use crate::commands::guarded;
use crate::desk::Desk;

const PNG: &str = "image/png";
const SMALL_SIDE: u32 = 256;
const LARGE_SIDE: u32 = 2048;

pub fn serve(context: UriSchemeContext<'_, Wry>, request: Request<Vec<u8>>, responder: UriSchemeResponder) {
    let app = context.app_handle().clone();
    tauri::async_runtime::spawn_blocking(move || {
        let (status, media_type, body) = match guarded(|| picture(&app.state::<Desk>(), request.uri())) {
            Ok((bytes, media_type)) => (StatusCode::OK, media_type, bytes),
            Err(error) => (StatusCode::NOT_FOUND, "text/plain", error.message.into_bytes()),
        };
        let response = Response::builder()
            .status(status)
            .header(header::CONTENT_TYPE, media_type)
            .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
            // A copy in the web view's cache would outlive `forget`.
            .header(header::CACHE_CONTROL, "no-store");
        responder.respond(response.body(body).expect("the headers are valid"));
    });
}

/// The vault refuses whatever is not 64 hexadecimal digits.
fn picture(desk: &Desk, uri: &Uri) -> Result<(Vec<u8>, &'static str)> {
    let engine = desk.engine()?;
    let (vault, hash) = (engine.vault(), uri.path().trim_start_matches('/'));
    match uri.query().map(|query| query.split_once('=')) {
        None => vault.picture(hash),
        Some(Some(("size", "small"))) => Ok((vault.thumbnail(hash, SMALL_SIDE)?, PNG)),
        Some(Some(("size", "large"))) => Ok((vault.thumbnail(hash, LARGE_SIDE)?, PNG)),
        Some(Some(("against", other))) => Ok((vault.difference_mask(hash, other)?, PNG)),
        Some(_) => Err(Error::invalid("Ask for size=small, size=large or against=HASH.")),
    }
}
