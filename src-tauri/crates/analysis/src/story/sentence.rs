//! A sentence, some of whose phrases lead to calls.

use rastro_model::{CallIx, CallKind, Phrase, Run};

use crate::call_summary::{Subject, tool_summary};
use crate::wording::brief;

const THE_RUN: &str = "The run ";

#[derive(Default)]
pub(super) struct Sentence(Vec<Phrase>);

impl Sentence {
    /// Opens with the call's name as the log spells it.
    pub fn about(run: &Run, call: CallIx) -> Self {
        Self::default().call(run, call)
    }

    /// Opens with these words, capitalised.
    pub fn opening(words: &str) -> Self {
        let mut letters = words.chars();
        Self::default().text(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>())
    }

    pub fn text(self, text: impl Into<String>) -> Self {
        self.link(text, None)
    }

    pub fn call(self, run: &Run, call: CallIx) -> Self {
        self.link(call_name(run, call), Some(call))
    }

    pub fn link(mut self, text: impl Into<String>, call: Option<CallIx>) -> Self {
        match self.0.last_mut() {
            Some(last) if last.call.is_none() && call.is_none() => last.text += &text.into(),
            _ => self.0.push(Phrase { text: text.into(), call }),
        }
        self
    }

    /// The same, as something that the log suggests and does not prove.
    pub fn suspected(mut self) -> Self {
        if let Some(first) = self.0.first_mut().filter(|first| first.call.is_none()) {
            let initial = first.text.get(..1).unwrap_or_default().to_lowercase();
            first.text.replace_range(..initial.len(), &initial);
        }
        Self::opening("It looks as if ").then(self)
    }

    pub fn then(self, more: Self) -> Self {
        more.0.into_iter().fold(self, |whole, phrase| whole.link(phrase.text, phrase.call))
    }

    /// Of two sentences in a row about the run, the second says "It".
    pub fn join(sentences: Vec<Self>) -> Vec<Phrase> {
        let mut whole = Self::default();
        let mut subject_is_run = false;
        for mut sentence in sentences {
            let opening = &mut sentence.0[0].text;
            let follows_run = std::mem::replace(&mut subject_is_run, opening.starts_with(THE_RUN));
            if follows_run && subject_is_run {
                opening.replace_range(..THE_RUN.len(), "It ");
            }
            if !whole.0.is_empty() {
                whole = whole.text(" ");
            }
            whole = whole.then(sentence).text(".");
        }
        whole.0
    }
}

/// A command as it was run, a tool with its file or query, or else the call's name. Never its id.
pub(super) fn call_name(run: &Run, index: CallIx) -> String {
    let call = run.call(index);
    let name = call.name.as_deref().map_or_else(|| format!("an unnamed {} call", call.kind), brief);
    match (call.kind == CallKind::Tool).then(|| tool_summary(run, index)).flatten() {
        Some((Subject::Command, command)) => brief(&command),
        Some((Subject::Path | Subject::Query, subject)) => format!("{name} {}", brief(&subject)),
        _ => name,
    }
}
