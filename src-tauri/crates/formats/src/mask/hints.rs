//! The one search that runs on every byte. Text with no hint holds no secret, so most events end their masking here.

use std::cell::RefCell;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

const LONG: &str = r"passw passph sshpass mysql mariadb redis-cli senha secret token authorization cookie _key -key .key ikey ekey skey tkey bearer k_live_
    k_test_ akia asia aiza ya29. ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xapp- npm_ pypi- gsk_ xai- pplx- lsv2_
    tvly- whsec_ \/\/ \u00";
const SHORT: &str = ":// eyj sk- xox hf_ r8_ sg.";

/// A vectorised search compares as many bytes as its shortest word has, so the short words have their own.
static SEARCHES: LazyLock<[AhoCorasick; 2]> = LazyLock::new(|| {
    let build = |words: Vec<&str>| AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words);
    let long = LONG.split_whitespace().chain([" key", "curl ", "curl.exe", "curl\"", " login ", "\"login\""]);
    [long.collect(), SHORT.split(' ').collect()].map(|words| build(words).expect("the hints are few and short"))
});

/// Long text is put in lower case a part at a time.
const STEP: usize = 16 << 10;
const OVERLAP: usize = 32;

pub fn any_in(text: &str) -> bool {
    thread_local!(static LOWER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    LOWER.with_borrow_mut(|lower| {
        (0..text.len()).step_by(STEP).any(|start| {
            lower.clear();
            lower.extend(
                text.as_bytes()[start..text.len().min(start + STEP + OVERLAP)].iter().map(u8::to_ascii_lowercase),
            );
            let mut found = SEARCHES.iter().flat_map(|search| search.find_iter(&lower[..]));
            found.any(|found| match (&lower[found.range()], &lower[found.end()..]) {
                // Every model call counts its tokens, and accented letters hide no keyword.
                (b"token", [b's', b'"' | b'_' | b' ' | b'\\', ..]) => false,
                (b"\\u00", after) => matches!(after, [b'2'..=b'7', ..]),
                _ => true,
            })
        })
    })
}
