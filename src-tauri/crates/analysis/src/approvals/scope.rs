//! What an approval allows, or what a call did, and where the two differ.

use rastro_model::object::Raw;
use rastro_model::{Difference, Json};

use crate::approval_fields::stated;
use crate::artifacts::{normal_path, normal_ref, same_artifact};

#[derive(Default)]
pub(super) struct Scope<'a> {
    /// Sorted, since a list may come in any order.
    pub artifact_refs: Vec<String>,
    pub destination: Option<String>,
    pub path: Option<String>,
    pub args: Option<Json<'a>>,
}

impl<'a> Scope<'a> {
    /// What is not stated beside the arguments may be among them.
    pub fn read(beside: impl Fn(&str) -> Option<Json<'a>>, args: Option<Json<'a>>) -> Self {
        let field = |key| beside(key).or_else(|| args?.get(key));
        let named =
            field("artifact_ref").into_iter().flat_map(|refs| refs.items().chain((!refs.is_array()).then_some(refs)));
        let mut artifact_refs: Vec<_> = named.filter_map(stated).map(|named| normal_ref(&named)).collect();
        artifact_refs.sort_unstable();
        artifact_refs.dedup();
        let text = |key| field(key).and_then(stated).map(String::from);
        Self { artifact_refs, destination: text("destination"), path: text("path"), args }
    }

    /// One reference as it is, and several as a list in JSON.
    pub fn artifact_ref(&self) -> Option<String> {
        match &self.artifact_refs[..] {
            [] => None,
            [only] => Some(only.clone()),
            several => Some(Raw::of(several.to_vec()).json().raw().into()),
        }
    }

    /// What either side leaves out is not compared.
    pub fn differences(&self, used: &Scope<'_>) -> Vec<Difference> {
        let (asked, passed) = (&self.artifact_refs, &used.artifact_refs);
        let covers = |all: &[String], some: &[String]| {
            some.iter().all(|one| all.binary_search(one).is_ok() || all.iter().any(|other| same_artifact(one, other)))
        };
        let paths = self.path.as_deref().zip(used.path.as_deref());
        let differing = [
            (
                Difference::Artifact,
                !(asked.is_empty() || passed.is_empty() || covers(asked, passed) && covers(passed, asked)),
            ),
            (Difference::Path, paths.is_some_and(|(a, b)| normal_path(a) != normal_path(b))),
            (
                Difference::Destination,
                self.destination.as_ref().zip(used.destination.as_ref()).is_some_and(|(a, b)| a != b),
            ),
            (Difference::Args, self.args.zip(used.args).is_some_and(|(a, b)| !differing_args(a, b).is_empty())),
        ];
        differing.into_iter().filter_map(|(part, differs)| differs.then_some(part)).collect()
    }
}

/// Each argument that differs, with what was approved and what was used. One that is null counts as left out.
pub fn differing_args<'a>(asked: Json<'a>, used: Json<'a>) -> Vec<(String, Option<Json<'a>>, Option<Json<'a>>)> {
    if asked.fingerprint() == used.fingerprint() {
        return Vec::new();
    }
    if !asked.is_object() || !used.is_object() {
        // Some instrumentations log a tool's only argument without its key.
        let is_bare = |object: Json<'_>, bare: Json<'_>| {
            object.entries().count() == 1 && object.entries().all(|(_, value)| value.as_text() == bare.as_text())
        };
        let is_same = is_bare(asked, used) || is_bare(used, asked);
        return if is_same { Vec::new() } else { vec![("args".into(), Some(asked), Some(used))] };
    }
    let added = used.entries().filter(|(key, _)| !asked.entries().any(|(known, _)| known == *key));
    let sides = asked.entries().chain(added).map(|(key, _)| (key.to_string(), asked.get(&key), used.get(&key)));
    let print = |key: &str, value: Json<'_>| match (key, value.as_str()) {
        ("artifact_ref", _) => Raw::of(Scope::read(|_| Some(value), None).artifact_refs).json().fingerprint(),
        ("path", Some(path)) => Raw::of(normal_path(&path)).json().fingerprint(),
        _ => value.fingerprint(),
    };
    sides.filter(|(key, one, other)| one.map(|it| print(key, it)) != other.map(|it| print(key, it))).collect()
}
