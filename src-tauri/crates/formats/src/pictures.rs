//! Takes the pictures out of an event, wherever they stand in it, and leaves the hash of each.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use rastro_model::Json;
use rastro_model::message::{Picture, PictureSource};
use rastro_model::object::{Object, Raw};
use regex::Regex;

const DATA_URL: &str = "data:image/";
const MEDIA_TYPE: &str = "\"image/";
/// How a PNG, a JPEG, a GIF and a WebP start, as a string in base64.
const SIGNATURES: [(&str, &str); 4] =
    [("\"iVBORw0KGgo", "image/png"), ("\"/9j/", "image/jpeg"), ("\"R0lGOD", "image/gif"), ("\"UklGR", "image/webp")];
/// Anything shorter that starts so is an example of one, as in a line of code.
const SHORTEST: usize = 32;

static STARTS: LazyLock<Regex> = LazyLock::new(|| {
    let starts = [DATA_URL, MEDIA_TYPE].into_iter().chain(SIGNATURES.map(|(start, _)| start));
    // Their first letters are left out, since a search that knew them would stop at every quote.
    Regex::new(&starts.map(|start| regex::escape(&start[1..])).collect::<Vec<_>>().join("|")).expect("plain words")
});

/// A picture as a log holds it.
pub struct InlinePicture<'a> {
    /// With the escapes of the JSON around it.
    base64: &'a str,
}

impl InlinePicture<'_> {
    /// Equal for the same picture, and much cheaper than its bytes: a conversation repeats it in every request.
    pub fn fingerprint(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(self.base64.as_bytes())
    }

    /// What is no base64 is kept as it was written, and will not decode as a picture.
    pub fn bytes(&self) -> Vec<u8> {
        let config = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
        let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, config.with_decode_allow_trailing_bits(true));
        let decoded = engine.decode(self.base64).or_else(|_| {
            let text = self.base64.replace("\\n", "").replace("\\r", "").replace('\\', "");
            engine.decode(text.replace('-', "+").replace('_', "/"))
        });
        decoded.unwrap_or_else(|_| self.base64.into())
    }
}

/// The event with an `artifact_ref` in the place of each picture that `keep` took, and `picture_refs` that lists them.
/// Nothing if it has none.
#[inline]
pub fn take_out(event: Json<'_>, keep: &mut dyn FnMut(&InlinePicture<'_>) -> Option<String>) -> Option<Object> {
    STARTS.is_match(event.raw()).then(|| replaced(event, keep))?
}

fn replaced(event: Json<'_>, keep: &mut dyn FnMut(&InlinePicture<'_>) -> Option<String>) -> Option<Object> {
    let (text, mut rest, mut from) = (event.raw(), String::new(), 0);
    let mut kept: Vec<(String, String)> = Vec::new();
    for Found { whole, data, media_type } in find(event) {
        let Some(artifact_ref) = (whole.start >= from).then(|| keep(&InlinePicture { base64: &text[data] })).flatten()
        else {
            continue;
        };
        rest.extend([&text[from..whole.start], &artifact_ref]);
        from = whole.end;
        kept.push((artifact_ref, media_type));
    }
    if kept.is_empty() {
        return None;
    }
    rest.push_str(&text[from..]);
    let mut seen = foldhash::HashSet::default();
    kept.retain(|(artifact_ref, _)| seen.insert(artifact_ref.clone()));
    let listed =
        kept.iter().map(|(named, kind)| Object::default().with("artifact_ref", named).with("media_type", kind));
    let event = Json::trusted(&rest);
    let earlier = event.get("picture_refs").into_iter().flat_map(Json::items).map(Raw::of);
    let refs: Vec<_> = earlier.chain(listed.map(Raw::of)).collect();
    let others = event.entries().filter(|(key, _)| key != "picture_refs");
    Some(others.fold(Object::default(), |object, (key, value)| object.with(&key, value)).with("picture_refs", refs))
}

struct Found {
    whole: Range<usize>,
    data: Range<usize>,
    media_type: String,
}

/// In order of their place.
fn find(event: Json<'_>) -> Vec<Found> {
    let text = event.raw();
    let (mut found, mut has_typed_part, mut from) = (Vec::new(), false, 0);
    while let Some(word) = STARTS.find_at(text, from) {
        from = word.end();
        let start = word.start().saturating_sub(1);
        let is = |wanted: &str| text.as_bytes()[start..].starts_with(wanted.as_bytes());
        has_typed_part |= is(MEDIA_TYPE);
        let picture = match SIGNATURES.iter().find(|(signature, _)| is(signature)) {
            Some((_, media_type)) => bare(text, word.start(), media_type),
            None => is(DATA_URL).then(|| data_url(text, start)).flatten(),
        };
        from = picture.as_ref().map_or(from, |picture| picture.whole.end);
        found.extend(picture);
    }
    // Escapes could spell the key in other ways, but no writer of JSON does that to plain letters.
    if has_typed_part && memchr::memmem::find(text.as_bytes(), b"\"data\"").is_some() {
        broken_parts(event, text, &mut found);
        found.sort_by_key(|picture| picture.whole.start);
    }
    found
}

fn data_url(text: &str, start: usize) -> Option<Found> {
    let head = &text[start + "data:".len()..text.floor_char_boundary(start + 48)];
    let (media_type, _) = head.split_once(";base64,").filter(|(kind, _)| !kind.contains(['"', '\\', ' ', '+']))?;
    let from = start + "data:".len() + media_type.len() + ";base64,".len();
    let mut end = from + base64_len(&text[from..]);
    // One that is a whole value is meant as a picture, however broken it is.
    let is_value = text[..start].ends_with("url\":\"") || text[..start].ends_with("image\":\"");
    if is_value {
        end = start - 1 + rastro_model::object::string_len(&text[start - 1..]) - 1;
    }
    let media_type = if media_type == "image/unknown" { "image/png" } else { media_type };
    (is_value || end - from >= SHORTEST).then(|| Found {
        whole: start..end,
        data: from..end,
        media_type: media_type.into(),
    })
}

fn bare(text: &str, start: usize, media_type: &str) -> Option<Found> {
    let end = start + base64_len(&text[start..]);
    let is_whole_string = text[end..].trim_start_matches('\\').starts_with('"');
    // Sound in a RIFF file starts as a WebP does.
    let is_sound = media_type == "image/webp" && text.get(start + 11..start + 16) != Some("XRUJQ");
    (is_whole_string && !is_sound && end - start >= SHORTEST).then(|| Found {
        whole: start..end,
        data: start..end,
        media_type: media_type.into(),
    })
}

/// With the `\/` that some writers of JSON put in, and the line breaks of MIME.
fn base64_len(text: &str) -> usize {
    let (bytes, mut len) = (text.as_bytes(), 0);
    // With no early exit, the compiler tests a whole chunk at once.
    let is_digit = |byte: &u8| {
        ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'/') < 11) | (*byte == b'+') | (*byte == b'=')
    };
    let are_digits = |chunk: &&[u8; 32]| chunk.iter().fold(true, |all, byte| all & is_digit(byte));
    loop {
        let chunks = bytes[len..].as_chunks().0.iter().take_while(are_digits).count() * 32;
        let line = chunks + bytes[len + chunks..].iter().take_while(|byte| is_digit(byte)).count();
        len += line;
        match bytes[len..] {
            [b'\\', b'/', ..] => len += 2,
            [b'\\', b'n', ..] if matches!(line, 64 | 76) => len += 2,
            _ => return len,
        }
    }
}

/// The parts that are typed as pictures, and whose bytes start as none does.
fn broken_parts(value: Json<'_>, text: &str, found: &mut Vec<Found>) {
    let data = value.get("data").filter(|data| data.is_string());
    if let Some((data, picture)) = data.and_then(|data| Some((data, Picture::in_part(value)?))) {
        let start = data.raw().as_ptr().addr() - text.as_ptr().addr() + 1;
        let range = start..start + data.raw().len() - 2;
        let is_new =
            matches!(picture.source, PictureSource::Inline(_)) && found.iter().all(|it| it.whole.start != start);
        let media_type = picture.media_type.filter(|kind| is_new && !kind.contains('+'));
        found.extend(media_type.map(|media_type| Found { whole: range.clone(), data: range, media_type }));
        return;
    }
    let inner = value.entries().map(|(_, inner)| inner).chain(value.items());
    inner.filter(|inner| inner.is_object() || inner.is_array()).for_each(|inner| broken_parts(inner, text, found));
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;

    use super::*;

    const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\xff\xff\xff and enough bytes to be more than an example";

    /// The event without its list, and the bytes that were kept.
    fn taken(event: &str) -> Option<(String, Vec<Vec<u8>>)> {
        let mut kept = Vec::new();
        let event = take_out(Json::parse(event).unwrap(), &mut |picture| {
            kept.push(picture.bytes());
            Some("sha256:ab".into())
        })?;
        assert_eq!(event.json().get("picture_refs").unwrap().items().count(), 1);
        Some((Object::rest(event.json(), &["picture_refs"]).json().raw().into(), kept))
    }

    #[test]
    fn a_picture_is_taken_wherever_it_stands() {
        let data = BASE64_STANDARD.encode(PNG);
        for event in [
            r#"{"input":[{"image_url":{"url":"URL"}}]}"#,
            r#"{"output":{"source":{"media_type":"image/png","data":"BARE"}}}"#,
            r#"{"meta":{"text":"{\"b64_json\":\"BARE\"}"}}"#,
            r#"{"output":"See ![it](URL) here"}"#,
        ] {
            let expected = event.replace("URL", "sha256:ab").replace("BARE", "sha256:ab");
            for data in [data.clone(), data.replace('/', "\\/")] {
                let written = event.replace("URL", &format!("data:image/png;base64,{data}")).replace("BARE", &data);
                assert_eq!(taken(&written), Some((expected.clone(), vec![PNG.to_vec()])), "{written}");
            }
        }
    }

    #[test]
    fn a_broken_picture_is_kept_too() {
        let (_, kept) = taken(r#"{"input":{"type":"image","mimeType":"image/png","data":"not base64!"}}"#).unwrap();
        assert_eq!(kept, [b"not base64!"]);
        assert!(taken(r#"{"pictures":[{"url":"data:image/png;base64,?!"}]}"#).is_some());
    }

    #[test]
    fn talk_of_pictures_stays_as_it_is() {
        for event in [
            r#"{"args":{"code":"src = `data:image/png;base64,${data}`"}}"#,
            r#"{"args":{"headers":{"accept":"image/png"},"data":"hello"}}"#,
            r#"{"output":"\"/9j/ starts a JPEG\""}"#,
        ] {
            assert_eq!(taken(event), None, "{event}");
        }
    }
}
