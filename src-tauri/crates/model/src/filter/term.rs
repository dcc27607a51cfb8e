//! One term of a filter, and how it is tested on JSON.

use std::cmp::Ordering;

use memchr::memmem::Finder;

use crate::fold::{fold, sure_pieces};
use crate::json::string_len;
use crate::time::parse_duration_ms;
use crate::{Json, Timestamp};

/// Longer numbers are ids: they compare digit by digit, which a double could not do.
const LONGEST_QUANTITY: usize = 15;

/// All that JSON has outside its strings.
const OUTSIDE_STRINGS: &[u8] = b"{}[],: 0123456789+-.truefalsn";

const LONGEST_ESCAPE: usize = r"\u00e9".len();

/// A folded text to look for.
#[derive(Clone, Debug)]
pub struct Needle {
    text: String,
    finder: Box<Finder<'static>>,
    /// In JSON text it can stand only inside a string, and is spelled there as it is here.
    is_prose: bool,
}

impl Needle {
    fn new(folded: &str) -> Self {
        let is_prose = folded.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\')
            && folded.bytes().any(|byte| !OUTSIDE_STRINGS.contains(&byte));
        Self { text: folded.to_owned(), finder: Box::new(Finder::new(folded).into_owned()), is_prose }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_in(&self, folded: &[u8]) -> bool {
        self.finder.find(folded).is_some()
    }

    fn is_in_a_value_of(&self, json: Json<'_>) -> bool {
        self.is_plainly_in_a_value_of(json)
            || json.scalars().filter_map(Json::as_text).any(|text| self.is_in(fold(&text).as_bytes()))
    }

    /// Settles most matches by looking around one occurrence, without walking the JSON. `false` proves nothing.
    fn is_plainly_in_a_value_of(&self, json: Json<'_>) -> bool {
        let raw = json.raw().as_bytes();
        self.is_prose
            && self.finder.find(raw).is_some_and(|at| {
                let may_be_in_an_escape = raw[at.saturating_sub(LONGEST_ESCAPE - 1)..at].contains(&b'\\');
                !may_be_in_an_escape && !raw[at + string_len(&raw[at..])..].trim_ascii_start().starts_with(b":")
            })
    }
}

/// A dotted path. It goes into objects and through arrays, and a key may itself hold dots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath(String);

impl FieldPath {
    pub fn new(path: &str) -> Self {
        Self(fold(path).into_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The part before the first dot.
    pub fn head(&self) -> &str {
        self.0.split('.').next().unwrap_or_default()
    }

    /// The first value at this path that is not null.
    pub fn value_in<'a>(&self, json: Json<'a>) -> Option<Json<'a>> {
        let mut first = None;
        self.any(json, |value| {
            first = Some(value).filter(|value| !value.is_null());
            first.is_some()
        });
        first
    }

    fn any<'a>(&self, json: Json<'a>, mut test: impl FnMut(Json<'a>) -> bool) -> bool {
        any_at(&self.0, json, &mut test)
    }
}

fn any_at<'a>(path: &str, json: Json<'a>, test: &mut impl FnMut(Json<'a>) -> bool) -> bool {
    json.items().any(|item| any_at(path, item, test))
        || json.entries().any(|(key, value)| match after_key(path, &key) {
            Some("") => test(value),
            Some(deeper) => deeper.strip_prefix('.').is_some_and(|deeper| any_at(deeper, value, test)),
            None => false,
        })
}

fn after_key<'p>(path: &'p str, key: &str) -> Option<&'p str> {
    if !key.is_ascii() {
        return path.strip_prefix(&*fold(key));
    }
    path.split_at_checked(key.len()).filter(|(start, _)| start.eq_ignore_ascii_case(key)).map(|(_, rest)| rest)
}

fn any_item(json: Json<'_>, test: &impl Fn(Json<'_>) -> bool) -> bool {
    if json.is_array() { json.items().any(|item| any_item(item, test)) } else { test(json) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Below,
    AtMost,
    Exactly,
    AtLeast,
    Above,
}

impl Comparison {
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Below => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Exactly => order.is_eq(),
            Self::AtLeast => order.is_ge(),
            Self::Above => order.is_gt(),
        }
    }
}

/// What stands after `<` or `>`, in each of its readings.
#[derive(Clone, Debug)]
struct Quantity {
    integer: Option<i128>,
    number: Option<f64>,
    time: Option<Timestamp>,
}

impl Quantity {
    fn order_of(&self, text: &str) -> Option<Ordering> {
        if let (Some(limit), Ok(value)) = (self.integer, text.parse::<i128>()) {
            return Some(value.cmp(&limit));
        }
        match (self.number, text.parse::<f64>()) {
            (Some(limit), Ok(value)) => value.partial_cmp(&limit),
            _ => Some(Timestamp::parse(text).ok()?.cmp(&self.time?)),
        }
    }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

#[derive(Clone, Debug)]
enum Test {
    Contains(Needle),
    /// The folded texts between the stars.
    Equals(Vec<String>),
    /// `0.50` equals `0.5`.
    EqualsNumber(String, f64),
    Compares(Comparison, Quantity),
    Present,
}

#[derive(Clone, Debug)]
pub struct Term {
    field: Option<FieldPath>,
    test: Test,
    needles: Vec<Needle>,
    pub(super) is_of_call: bool,
}

impl Term {
    fn new(field: Option<&str>, test: Test) -> Self {
        let field = field.map(FieldPath::new);
        let texts: Vec<&str> = match &test {
            Test::Contains(needle) => vec![needle.as_str()],
            Test::Equals(parts) => parts.iter().map(String::as_str).collect(),
            Test::EqualsNumber(..) | Test::Compares(..) | Test::Present => Vec::new(),
        };
        let needles = texts.into_iter().flat_map(sure_pieces).map(Needle::new).collect();
        Self { field, test, needles, is_of_call: false }
    }

    pub(super) fn contains(field: Option<&str>, text: &str) -> Self {
        Self::new(field, Test::Contains(Needle::new(&fold(text))))
    }

    pub(super) fn equals(field: &str, between_stars: &[String]) -> Self {
        let parts: Vec<String> = between_stars.iter().map(|part| fold(part).into_owned()).collect();
        let quantity = match &parts[..] {
            [text] if text.len() <= LONGEST_QUANTITY => {
                number(text).or_else(|| parse_duration_ms(text).filter(|_| field.contains("_ms")))
            }
            _ => None,
        };
        let test = match quantity {
            Some(quantity) => Test::EqualsNumber(parts.concat(), quantity),
            None => Test::Equals(parts),
        };
        Self::new(Some(field), test)
    }

    pub(super) fn compares(field: &str, comparison: Comparison, text: &str) -> Option<Self> {
        let number = number(text.trim_start_matches('$')).or_else(|| parse_duration_ms(text));
        let quantity = Quantity { integer: text.parse().ok(), number, time: Timestamp::parse(text).ok() };
        (number.is_some() || quantity.time.is_some())
            .then(|| Self::new(Some(field), Test::Compares(comparison, quantity)))
    }

    pub(super) fn has(field: &str) -> Self {
        Self::new(Some(field), Test::Present)
    }

    /// Absent for a text that may stand anywhere.
    pub fn field(&self) -> Option<&FieldPath> {
        self.field.as_ref()
    }

    /// Whether, in a search of events, it is about the row of an event's call. See [`super::Filter::or_of_call`].
    pub fn is_of_call(&self) -> bool {
        self.is_of_call
    }

    /// Texts that all stand in the folded form of any JSON that matches.
    pub fn needles(&self) -> &[Needle] {
        &self.needles
    }

    pub fn matches(&self, object: Json<'_>) -> bool {
        match &self.field {
            Some(field) => field.any(object, |value| self.accepts(value)),
            None => self.accepts(object),
        }
    }

    /// Whether it would hold if its field had this text.
    pub fn accepts_text(&self, text: &str) -> bool {
        self.accepts(Json::trusted(&serde_json::Value::from(text).to_string()))
    }

    fn accepts(&self, value: Json<'_>) -> bool {
        let any_text =
            |test: &dyn Fn(&str) -> bool| any_item(value, &|item| item.as_text().is_some_and(|text| test(&text)));
        match &self.test {
            Test::Present => !value.is_null(),
            Test::Contains(needle) => needle.is_in_a_value_of(value),
            Test::Equals(parts) if parts == &["null"] && any_item(value, &|item| item.is_null()) => true,
            Test::Equals(parts) => any_text(&|text| fits(&fold(text), parts)),
            Test::EqualsNumber(spelled, quantity) => any_item(value, &|item| match item.as_str() {
                Some(text) => fold(&text) == **spelled,
                None => item.as_f64() == Some(*quantity),
            }),
            Test::Compares(comparison, quantity) => {
                any_text(&|text| quantity.order_of(text).is_some_and(|order| comparison.holds(order)))
            }
        }
    }
}

fn fits(text: &str, between_stars: &[String]) -> bool {
    let [first, middle @ .., last] = between_stars else {
        return between_stars.first().is_some_and(|whole| whole == text);
    };
    let inside = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
    inside.and_then(|rest| middle.iter().try_fold(rest, |rest, part| Some(rest.split_once(part.as_str())?.1))).is_some()
}
