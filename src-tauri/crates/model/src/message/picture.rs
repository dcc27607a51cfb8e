//! A picture inside a message, from the many ways in which providers spell one.

use crate::Json;
use crate::json::Fields;
use crate::object::{Object, Value, owned_text};

const MEDIA_TYPE: &[&str] = &["media_type", "mime_type", "mimeType", "mediaType"];
const WRAPPERS: &[&str] = &["source", "image_url", "image", "inline_data", "inlineData"];
const CONTENT: &[&str] = &["artifact_ref", "url", "uri", "data", "base64", "bytes", "content", "image_url", "image"];

#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub media_type: Option<String>,
    pub source: PictureSource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PictureSource {
    /// The bytes, in base64, on their way to the library.
    Inline(String),
    /// The `artifact_ref` of bytes that the library keeps.
    Stored(String),
    /// An address, which is never fetched.
    Remote(String),
    /// The log says only that there was one.
    Omitted,
}

impl Picture {
    /// The picture that a part is, if it is one.
    pub fn in_part(part: Json<'_>) -> Option<Self> {
        let layers = layers(part);
        let word = layers[0].text("type").unwrap_or_default();
        let is_named = matches!(&*word, "image" | "image_url" | "input_image" | "output_image" | "computer_screenshot")
            || layers[0].text("modality").as_deref() == Some("image")
            || word.is_empty() && layers[0].path(&["image", "source"]).is_some();
        let is_typed = |layer| media_type(layer).is_some_and(|found| found.starts_with("image/"));
        (is_named || layers.iter().any(is_typed)).then(|| Self::in_layers(&layers))
    }

    pub(super) fn read(part: Json<'_>) -> Self {
        Self::in_layers(&layers(part))
    }

    fn in_layers(layers: &[Fields<'_>]) -> Self {
        let content = |layer: &Fields<'_>| CONTENT.iter().find_map(|key| layer.get(key)?.as_str()).map(String::from);
        let format = |layer: &Fields<'_>| Some(format!("image/{}", layer.text("format")?));
        let stated = layers.iter().find_map(media_type).or_else(|| layers.iter().find_map(format));
        let text = layers.iter().find_map(content).unwrap_or_default();
        if let Some((media_type, data)) = text.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            return Self { media_type: Some(media_type.into()), source: PictureSource::Inline(data.into()) };
        }
        let source = if text.starts_with("sha256:") {
            PictureSource::Stored(text)
        } else if text.get(..text.floor_char_boundary(16)).is_some_and(|start| start.contains([':', '.'])) {
            PictureSource::Remote(text)
        } else if text.is_empty() || text.starts_with(['_', '<', '[']) {
            // Instrumentations write `__REDACTED__` or `<replaced>` for bytes that they leave out.
            PictureSource::Omitted
        } else {
            PictureSource::Inline(text)
        };
        Self { media_type: stated, source }
    }

    pub fn artifact_ref(&self) -> Option<&str> {
        if let PictureSource::Stored(artifact_ref) = &self.source { Some(artifact_ref) } else { None }
    }
}

/// A part, and the objects within it that may hold the picture.
fn layers(part: Json<'_>) -> Vec<Fields<'_>> {
    let mut layers = vec![part.fields()];
    while let Some(inner) = layers[layers.len() - 1].first_of(WRAPPERS).filter(|inner| inner.is_object()) {
        layers.push(inner.fields());
    }
    layers
}

fn media_type(layer: &Fields<'_>) -> Option<String> {
    owned_text(layer.first_of(MEDIA_TYPE))
}

impl Value for Picture {
    fn write(&self, out: &mut String) {
        let url = match &self.source {
            PictureSource::Inline(data) => {
                Some(["data:", self.media_type.as_deref().unwrap_or("image/unknown"), ";base64,", data].concat())
            }
            PictureSource::Stored(text) | PictureSource::Remote(text) => Some(text.clone()),
            PictureSource::Omitted => None,
        };
        Object::written_into(out).with("media_type", &self.media_type).with("url", url).end();
    }
}
