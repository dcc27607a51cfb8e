//! The one window, which shows Rastro's own page and never another.

use std::borrow::Cow;
use std::path::PathBuf;

use tauri::utils::assets::{AssetKey, AssetsIter, CspHash};
use tauri::webview::NewWindowResponse;
use tauri::{App, Assets, Context, Url, WebviewUrl, WebviewWindowBuilder, Wry};

pub fn open(app: &App) -> tauri::Result<()> {
    WebviewWindowBuilder::new(app, "main", WebviewUrl::default())
        .title("Rastro")
        .inner_size(1440.0, 900.0)
        .min_inner_size(900.0, 600.0)
        .prevent_overflow()
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .build()?;
    Ok(())
}

fn is_own_page(url: &Url) -> bool {
    let own = if cfg!(windows) { ("http", Some("tauri.localhost")) } else { ("tauri", Some("localhost")) };
    (url.scheme(), url.host_str()) == own && url.port().is_none()
}

/// The configuration and the embedded front end. A debug build takes the latter from `RASTRO_UI_DIR`, if that is set.
pub fn context() -> Context {
    let mut context = tauri::generate_context!();
    if let Some(folder) = std::env::var_os("RASTRO_UI_DIR").filter(|_| cfg!(debug_assertions)) {
        context.set_assets(Box::new(FolderAssets(folder.into())));
    }
    context
}

struct FolderAssets(PathBuf);

impl Assets<Wry> for FolderAssets {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        let path = Some(key.as_ref().trim_start_matches('/')).filter(|path| !path.contains(".."))?;
        std::fs::read(self.0.join(path)).ok().map(Cow::Owned)
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        Box::new(std::iter::empty())
    }

    fn csp_hashes(&self, _: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        Box::new(std::iter::empty())
    }
}
