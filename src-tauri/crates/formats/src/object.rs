//! Writes JSON as text, so that values copied from a log keep their digits.

use rastro_model::Json;

pub fn push_quoted(out: &mut String, text: &str) {
    out.push_str(&serde_json::to_string(text).expect("text always serialises"));
}

/// Copies JSON without the space between its tokens. Python's `NaN` and `Infinity` become text.
pub fn push_tidy(out: &mut String, mut json: &str) {
    while let Some(first) = json.bytes().next() {
        let len = match first {
            b'"' => string_len(json),
            b'N' | b'I' | b'-' => json.find([',', '}', ']', ' ', '\t', '\r', '\n']).unwrap_or(json.len()),
            _ => json.ceil_char_boundary(1),
        };
        match &json[..len] {
            " " | "\t" | "\r" | "\n" => {}
            word @ ("NaN" | "Infinity" | "-Infinity") => push_quoted(out, word),
            token => out.push_str(token),
        }
        json = &json[len..];
    }
}

/// The length of the string, quotes included, that `json` starts with.
pub fn string_len(json: &str) -> usize {
    let (bytes, mut at) = (json.as_bytes(), 1);
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    bytes.len()
}

/// What can be the value of a member.
pub trait Value {
    fn write(&self, out: &mut String);

    /// An absent value leaves its key out too.
    fn is_absent(&self) -> bool {
        false
    }
}

impl Value for str {
    fn write(&self, out: &mut String) {
        push_quoted(out, self);
    }
}

impl Value for Json<'_> {
    fn write(&self, out: &mut String) {
        push_tidy(out, self.raw());
    }
}

impl<T: Value + ?Sized> Value for &T {
    fn write(&self, out: &mut String) {
        (**self).write(out);
    }

    fn is_absent(&self) -> bool {
        (**self).is_absent()
    }
}

/// An object under construction. It is valid JSON after every step.
#[derive(Clone, Debug, PartialEq)]
pub struct Object(String);

impl Default for Object {
    fn default() -> Self {
        Self("{}".into())
    }
}

impl Object {
    pub fn set(&mut self, key: &str, value: impl Value) {
        if value.is_absent() {
            return;
        }
        self.0.pop();
        if self.0.len() > 1 {
            self.0.push(',');
        }
        push_quoted(&mut self.0, key);
        self.0.push(':');
        value.write(&mut self.0);
        self.0.push('}');
    }

    pub fn json(&self) -> Json<'_> {
        Json::trusted(&self.0)
    }
}
