//! For formats in which a run is one list, which is told only when it is whole. The list may lie in an object, in the
//! parts of a huge or damaged object, or bare in the file.

use foldhash::HashMap;
use rastro_model::Json;
use rastro_model::object::Object;

use crate::format::Translator;
use crate::frame::Frame;
use crate::output::Output;

#[derive(Default)]
pub struct Document {
    /// All but the list.
    fields: Object,
    items: Vec<(String, u64)>,
    /// For a format with no ids: how many other documents of the file began as this one does.
    namesakes: usize,
}

impl Document {
    pub fn fields(&self) -> Json<'_> {
        self.fields.json()
    }

    pub fn items(&self) -> impl Iterator<Item = (Json<'_>, u64)> {
        self.items.iter().map(|(text, line)| (Json::trusted(text), *line))
    }

    /// For a run that names none: the file's name, and a hash that stays the same while the list grows.
    pub fn run_id(&self, out: &mut Output<'_>) -> String {
        let name = format!("{}-{:06x}", out.default_run_id(), self.opening() >> 40);
        if self.namesakes == 0 { name } else { format!("{name}-{}", self.namesakes + 1) }
    }

    fn opening(&self) -> u64 {
        let is_instruction = |(item, _): &(Json<'_>, u64)| item.text("role").is_some_and(|role| role == "system");
        fingerprint(self.items().filter(|item| !is_instruction(item)).take(1).map(|(item, _)| item))
    }
}

fn fingerprint<'a>(values: impl Iterator<Item = Json<'a>>) -> u64 {
    values.fold(0, |sum, value| sum.rotate_left(7) ^ value.fingerprint())
}

pub struct Layout {
    /// The keys under which the list may lie.
    pub lists: &'static [&'static str],
    /// Whether a record is an item of a bare list.
    pub is_item: fn(&Frame<'_>) -> bool,
    /// Whether a record with no list starts a document, whose items follow bare.
    pub is_head: fn(&Frame<'_>) -> bool,
    pub tell: fn(&Document, &mut Output<'_>),
}

pub struct Documents {
    layout: Layout,
    current: Document,
    /// What stands before the list, while the current document comes in parts.
    head: Option<u64>,
    /// The array of the file that the last bare item lay in.
    array: u64,
    is_told: bool,
    /// The hashes of the whole documents so far, by that of their openings.
    earlier: HashMap<u64, HashMap<u64, usize>>,
}

impl Documents {
    pub fn of(layout: Layout) -> Box<dyn Translator> {
        Box::new(Self {
            layout,
            current: Document::default(),
            head: None,
            array: 0,
            is_told: true,
            earlier: HashMap::default(),
        })
    }

    fn begin(&mut self, out: &mut Output<'_>) {
        self.flush(out);
        let whole = self.whole();
        self.earlier.entry(self.current.opening()).or_default().insert(whole, self.current.namesakes);
        self.current = Document::default();
    }

    fn whole(&self) -> u64 {
        fingerprint(self.current.items().map(|(item, _)| item).chain([self.current.fields()]))
    }
}

impl Translator for Documents {
    fn record(&mut self, frame: &Frame<'_>, out: &mut Output<'_>) -> Result<(), String> {
        let is_list = |(key, value): &(std::borrow::Cow<'_, str>, Json<'_>)| {
            self.layout.lists.contains(&&**key) && value.is_array()
        };
        if (self.layout.is_item)(frame) {
            if std::mem::replace(&mut self.array, frame.array) != frame.array {
                self.begin(out);
            }
            self.current.items.push((frame.json.raw().into(), frame.line));
        } else if let Some(place) = frame.entries.iter().position(is_list) {
            let (key, list) = &frame.entries[place];
            let head =
                Some(fingerprint(frame.entries[..place].iter().map(|(_, value)| *value))).filter(|_| frame.is_part);
            if head.is_none() || head != self.head {
                self.begin(out);
            }
            (self.head, self.current.fields) = (head, Object::rest(frame.json, &[key]));
            self.current.items.extend(list.items().map(|item| (item.raw().into(), frame.line_of(item))));
        } else if (self.layout.is_head)(frame) {
            self.begin(out);
            (self.array, self.current.fields) = (frame.array, Object::rest(frame.json, &[]));
        } else if self.current.items.is_empty() || self.layout.lists.iter().any(|key| frame.has(key)) {
            return Err(format!("the record has no list of `{}`", self.layout.lists.first().unwrap_or(&"events")));
        } else {
            self.current.items.push((frame.json.raw().into(), frame.line));
        }
        if !self.current.items.is_empty() {
            out.count_record();
            self.is_told = false;
        }
        Ok(())
    }

    fn flush(&mut self, out: &mut Output<'_>) {
        if !std::mem::replace(&mut self.is_told, true) {
            let namesakes = self.earlier.get(&self.current.opening());
            self.current.namesakes = namesakes.map_or(0, |all| all.get(&self.whole()).copied().unwrap_or(all.len()));
            (self.layout.tell)(&self.current, out);
        }
    }
}
