//! `artifact://localhost/HASH`: the only way by which bytes reach the page. It takes hashes, never paths, and answers
//! only with raster pictures.

use rastro_api::Api;
use tauri::http::{Request, Response, StatusCode, header};
use tauri::{Manager, UriSchemeContext, UriSchemeResponder, Wry};

pub fn serve(context: UriSchemeContext<'_, Wry>, request: Request<Vec<u8>>, responder: UriSchemeResponder) {
    let app = context.app_handle().clone();
    tauri::async_runtime::spawn_blocking(move || {
        let (hash, query) = (request.uri().path().trim_start_matches('/'), request.uri().query());
        let (status, media_type, body) = match app.state::<Api>().picture(hash, query) {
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
