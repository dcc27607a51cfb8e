//! Attributes as they were sent. Phoenix spreads objects over dotted keys, and adds translations of its own.

use rastro_model::Json;
use rastro_model::object::{Object, Raw, items_of, owned_text};

use crate::trace::OBJECT_ATTRIBUTES;

/// What Phoenix writes in OpenInference's terms, and from which of GenAI's. The readers would prefer the translation,
/// which says less.
const TRANSLATIONS: &[(&str, &[&str])] = &[
    ("openinference.span.kind", &["gen_ai.operation.name", "gen_ai.request.model", "gen_ai.tool.name"]),
    ("llm.model_name", &["gen_ai.request.model"]),
    ("llm.provider", &["gen_ai.provider.name", "gen_ai.system"]),
    ("llm.system", &["gen_ai.provider.name", "gen_ai.system"]),
    ("llm.input_messages.", &["gen_ai.input.messages", "gen_ai.system_instructions"]),
    ("llm.output_messages.", &["gen_ai.output.messages"]),
    ("llm.tools.", &["gen_ai.tool.definitions"]),
    ("llm.token_count.", &["gen_ai.usage.input_tokens"]),
];

pub(super) struct Attributes(Vec<(String, Raw)>);

impl Attributes {
    pub fn of(owner: Json<'_>) -> Self {
        let pair = |pair: Json<'_>| Some((owned_text(pair.get("key"))?, plain(pair.get("value")?)));
        Self(items_of(owner, "attributes").filter_map(pair).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(key, _)| key == name)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        owned_text(self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value.json()))
    }

    pub fn without_translations(mut self) -> Self {
        // A span with this one spoke OpenInference itself, and Phoenix has replaced none of its attributes.
        let is_native = self.has("input.value");
        let translated =
            TRANSLATIONS.iter().filter(|(_, sources)| !is_native && sources.iter().any(|key| self.has(key)));
        let mut added: Vec<_> = translated.map(|(start, _)| *start).collect();
        added.extend(self.has_made_up_output().then_some(["output.value", "output.mime_type"]).into_iter().flatten());
        self.0.retain(|(key, _)| !added.iter().any(|it| key == it || it.ends_with('.') && key.starts_with(it)));
        self
    }

    /// For want of an output, Phoenix writes the response's id and model there.
    fn has_made_up_output(&self) -> bool {
        let text = self.text("output.value").unwrap_or_default();
        let is_copied = |(key, value): (_, Json<'_>)| {
            self.text(&format!("gen_ai.response.{key}")).is_some_and(|it| Some(it) == owned_text(Some(value)))
        };
        Json::parse(&text).is_ok_and(|output| output.entries().next().is_some() && output.entries().all(is_copied))
    }

    pub fn into_object(mut self) -> Object {
        let mut object = Object::default();
        for name in OBJECT_ATTRIBUTES {
            let (prefix, is_whole) = (format!("{name}."), self.has(name));
            let members: Vec<_> = self.0.extract_if(.., |(key, _)| !is_whole && key.starts_with(&prefix)).collect();
            let members: Vec<_> = members.iter().map(|(key, value)| (&key[prefix.len()..], value)).collect();
            object.set(name, (!members.is_empty()).then(|| nested(&members, 0)));
        }
        self.0.iter().fold(object, |all, (key, value)| all.with(key, value))
    }
}

/// The object, or the list, that these dotted keys were spread from.
fn nested(members: &[(&str, &Raw)], depth: usize) -> Raw {
    const DEEPEST: usize = 32;
    let mut groups: Vec<(&str, Vec<(&str, &Raw)>)> = Vec::new();
    for &(key, value) in members {
        let (head, rest) = key.split_once('.').filter(|_| depth < DEEPEST).unwrap_or((key, ""));
        match groups.iter_mut().rfind(|(name, _)| *name == head) {
            Some((_, group)) => group.push((rest, value)),
            None => groups.push((head, vec![(rest, value)])),
        }
    }
    let value = |group: &[(&str, &Raw)]| match group {
        [("", only)] => (*only).clone(),
        _ if depth == DEEPEST => group[0].1.clone(),
        _ => nested(group, depth + 1),
    };
    if groups.iter().enumerate().all(|(place, (name, _))| name.parse() == Ok(place)) {
        return Raw::of(groups.iter().map(|(_, group)| value(group)).collect::<Vec<_>>());
    }
    Raw::of(groups.iter().fold(Object::default(), |object, (name, group)| object.with(name, value(group))))
}

/// A value of OTLP's, of which Phoenix writes every kind, all but one as `null`.
fn plain(value: Json<'_>) -> Raw {
    match value.entries().find(|(_, inner)| !inner.is_null()) {
        Some((kind, list)) if kind == "array_value" => Raw::of(items_of(list, "values").map(plain).collect::<Vec<_>>()),
        Some((_, inner)) => Raw::of(inner),
        None => Raw::of(Json::NULL),
    }
}
