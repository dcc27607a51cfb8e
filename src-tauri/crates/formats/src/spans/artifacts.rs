//! The artifacts that a tool's result names, and that it therefore made.

use rastro_model::Json;
use rastro_model::object::{Object, Raw, first_of, owned_text};

const PATH: &[&str] = &["path", "file_path", "image_path", "output_path"];
const FIELDS: &[&str] = &["artifact_ref", "width", "height", "media_type"];
const EXTENSIONS: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "bmp", "svg", "pdf", "docx", "xlsx", "pptx", "odt", "md", "html", "csv", "txt",
];
/// A longer list is what a search found.
const MAX_MADE: usize = 16;

/// The fields of an `artifact.created` for each.
pub fn made_by(args: Option<Json<'_>>, result: Json<'_>) -> Vec<Object> {
    let named: Vec<_> =
        args.into_iter().flat_map(Json::scalars).filter_map(Json::as_str).filter(|text| text.len() < 1024).collect();
    let is_new =
        |text: &String| named.iter().all(|name| name.trim_start_matches("./") != text.trim_start_matches("./"));
    let source = named.iter().find(|name| is_hash(name)).or_else(|| named.iter().find(|name| is_document(name)));
    let fields = |(item, is_listed): (Json<'_>, bool)| {
        let artifact_ref = owned_text(item.get("artifact_ref"));
        let path =
            owned_text(first_of(item, PATH).or(Some(item).filter(|item| item.is_string() && item.raw().len() < 1024)));
        let is_made = match &artifact_ref {
            Some(artifact_ref) => is_new(artifact_ref),
            None => {
                !is_listed
                    && path.as_ref().is_some_and(|path| {
                        is_document(path) && is_new(path) && (item.is_object() || !path.contains(' '))
                    })
            }
        };
        let stated = FIELDS.iter().fold(Object::default(), |fields, key| fields.with(key, item.get(key)));
        let derived_from = item.get("derived_from").map(Raw::of).or(source.map(Raw::of));
        is_made.then(|| stated.with("path", path).with("derived_from", derived_from))
    };
    // The result itself, what it holds under a key, or a list of either.
    let held =
        std::iter::once(result).chain(result.entries().map(|(_, value)| value).filter(|value| !value.is_string()));
    let items = held.flat_map(|value| std::iter::once((value, false)).chain(value.items().map(|item| (item, true))));
    let made: Vec<_> = items.filter_map(fields).take(MAX_MADE + 1).collect();
    if made.len() > MAX_MADE { Vec::new() } else { made }
}

fn is_hash(text: &str) -> bool {
    let digits = text.strip_prefix("sha256:").unwrap_or(text);
    digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_document(path: &str) -> bool {
    let extension = path.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    !path.contains("://") && !path.contains('\n') && extension.is_some_and(|found| EXTENSIONS.contains(&&*found))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn made(args: &str, result: &str) -> String {
        Raw::of(made_by(Json::parse(args).ok(), Json::parse(result).unwrap())).json().raw().into()
    }

    #[test]
    fn a_new_path_or_reference_was_made_from_what_the_arguments_name() {
        assert_eq!(
            made(r#""a.png""#, r#"{"path":"b.png","width":4}"#),
            r#"[{"width":4,"path":"b.png","derived_from":"a.png"}]"#
        );
        assert_eq!(made("{}", r#""out/report.pdf""#), r#"[{"path":"out/report.pdf"}]"#);
        assert_eq!(made("{}", r#"{"files":[{"artifact_ref":"sha256:ab"}]}"#), r#"[{"artifact_ref":"sha256:ab"}]"#);
    }

    #[test]
    fn what_was_passed_in_found_or_merely_mentioned_was_not_made() {
        for (args, result) in [
            (r#"{"path":"./a.png"}"#, r#"{"path":"a.png"}"#),
            (r#"{"artifact_ref":"sha256:ab"}"#, r#"{"artifact_ref":"sha256:ab","url":"/p/1"}"#),
            ("{}", r#"[{"path":"a.png"},{"path":"b.png"}]"#),
            ("{}", r#"{"path":"src/main.rs"}"#),
            ("{}", r#""See notes.md""#),
            ("{}", r#""https://example.com/a.png""#),
        ] {
            assert_eq!(made(args, result), "[]", "{result}");
        }
    }
}
