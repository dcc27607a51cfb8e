//! The links that a reader works with, and which of them the library has yet to store.

use std::collections::BTreeSet;
use std::ops::Deref;

use foldhash::HashSet;

use crate::Links;

pub struct LinkTable {
    links: Links,
    changed: BTreeSet<String>,
    /// The runs that any link has led to.
    runs: HashSet<String>,
}

impl LinkTable {
    pub fn new(links: Links) -> Self {
        let mut table = Self { links: Links::new(), changed: BTreeSet::new(), runs: HashSet::default() };
        links.values().for_each(|run_id| table.note_run(run_id));
        Self { links, ..table }
    }

    fn note_run(&mut self, run_id: &str) {
        if !self.runs.contains(run_id) {
            self.runs.insert(run_id.to_owned());
        }
    }

    pub fn insert(&mut self, key: String, run_id: String) {
        if self.links.get(&key) != Some(&run_id) {
            self.note_run(&run_id);
            self.changed.insert(key.clone());
            self.links.insert(key, run_id);
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.changed.extend(self.links.remove_entry(key).map(|(key, _)| key));
    }

    /// Makes the links to one run lead to another.
    pub fn move_run(&mut self, from: &str, into: &str) {
        if self.runs.remove(from) {
            let keys = self.links.iter().filter(|(_, run_id)| *run_id == from).map(|(key, _)| key.clone());
            keys.collect::<Vec<_>>().into_iter().for_each(|key| self.insert(key, into.to_owned()));
        }
    }

    /// Each link that has changed since the last call, with its run unless it is gone.
    pub fn take_changes(&mut self) -> Vec<(String, Option<String>)> {
        let with_run = |key: String| (key.clone(), self.links.get(&key).cloned());
        std::mem::take(&mut self.changed).into_iter().map(with_run).collect()
    }
}

impl Deref for LinkTable {
    type Target = Links;

    fn deref(&self) -> &Links {
        &self.links
    }
}
