//! Why a span ended badly.

use rastro_model::Json;
use rastro_model::object::Object;

/// Whether a status code or a level is that of an error, as a word in any case or as OpenTelemetry's number.
pub fn says_error(code: Option<Json<'_>>) -> bool {
    let is_word = |word: &str| ["error", "status_code_error"].iter().any(|known| word.eq_ignore_ascii_case(known));
    code.is_some_and(|code| code.as_i64() == Some(2) || code.as_str().is_some_and(|word| is_word(&word)))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Failure {
    /// The exception's type, without its module.
    pub class: Option<String>,
    pub message: String,
    pub stack: Option<String>,
}

impl Failure {
    pub fn new(class: Option<&str>, message: &str, stack: Option<String>) -> Self {
        let class = class.and_then(|class| class.rsplit('.').next()).filter(|class| !class.is_empty());
        Self { class: class.map(Into::into), message: message.trim().into(), stack }
    }

    /// Takes apart `Class('message')Traceback…` and `Class: message`.
    pub fn from_text(text: &str) -> Self {
        let stack_start = text.find("Traceback (most recent call last)").or_else(|| text.find("\n    at "));
        let (head, stack) = text.split_at(stack_start.unwrap_or(text.len()));
        // A bare traceback names its exception last.
        let head =
            Some(head.trim()).filter(|head| !head.is_empty()).or(stack.trim().lines().last()).unwrap_or_default();
        let stack = Some(stack.trim().to_owned()).filter(|stack| !stack.is_empty());
        let name_len = head.find(|letter: char| !letter.is_ascii_alphanumeric() && !"._".contains(letter));
        let (name, rest) = head.split_at(name_len.unwrap_or(head.len()));
        let is_class = name.rsplit('.').next().is_some_and(|class| class.starts_with(char::is_uppercase));
        if is_class && let Some(arguments) = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            let message = rastro_model::object::Raw::from_python(arguments)
                .and_then(|value| Some(value.json().as_str()?.into_owned()));
            Self::new(Some(name), message.as_deref().unwrap_or(arguments), stack)
        } else if is_class
            && ["Error", "Exception", "Interrupt", "Timeout"].iter().any(|end| name.ends_with(end))
            && rest.starts_with(':')
        {
            Self::new(Some(name), &rest[1..], stack)
        } else {
            Self::new(None, head, stack)
        }
    }

    pub fn text(&self) -> Option<&str> {
        Some(self.message.as_str()).filter(|message| !message.is_empty())
    }

    pub fn meta(&self) -> Object {
        Object::default().with("stacktrace", &self.stack)
    }

    pub fn weight(&self) -> usize {
        self.message.len() + self.stack.as_ref().map_or(0, String::len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_known_in_every_spelling() {
        let says = |code| says_error(Json::parse(code).ok());
        assert!(["2", "2.0", "\"2\"", "\"Error\"", "\"STATUS_CODE_ERROR\""].into_iter().all(says));
        assert!(!["0", "1", "\"OK\"", "\"WARNING\"", "null"].into_iter().any(says));
    }

    #[test]
    fn class_and_message_are_told_apart() {
        for (text, class, message) in [
            ("ConnectionError('no route')Traceback (most recent call last):\n x", Some("ConnectionError"), "no route"),
            ("TypeError: x is null\n    at run (a.js:1)", Some("TypeError"), "x is null"),
            ("Traceback (most recent call last):\n x\nhttpx.ReadTimeout: slow\n", Some("ReadTimeout"), "slow"),
            ("Note: the disk is full", None, "Note: the disk is full"),
        ] {
            let failure = Failure::from_text(text);
            assert_eq!((failure.class.as_deref(), &*failure.message), (class, message));
        }
    }
}
