//! The one search that runs on every byte. Text with no hint holds no secret, so most events end their masking here.
//! In the others, hints tell which strings to look into, and by which rules.

use std::cell::RefCell;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};

/// What a word in a text is a sign of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    /// The name of a secret, which its value may follow.
    Name,
    PrivateKey,
    Jwt,
    ApiKey,
    Bearer,
    Cookie,
    Url,
    /// A program that takes a password after a short flag.
    Program,
    /// An escape that may hide a letter of any other hint.
    Escape,
}

/// Whatever a rule matches holds one of the words of its hint.
const WORDS: [(Hint, &str); 9] = [
    (Hint::Name, "passw|passph|senha|secret|token|authorization|_key|-key|.key|ikey|ekey|skey|tkey"),
    (Hint::PrivateKey, " key"),
    (Hint::Jwt, "eyj"),
    (
        Hint::ApiKey,
        "sk-|xox|hf_|r8_|sg.|k_live_|k_test_|akia|asia|aiza|ya29.|ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|xapp-|\
         npm_|pypi-|gsk_|xai-|pplx-|lsv2_|tvly-|whsec_",
    ),
    (Hint::Bearer, "bearer"),
    (Hint::Cookie, "cookie"),
    (Hint::Url, r"://|\/\"),
    (Hint::Program, "sshpass|mysql|mariadb|redis-cli|curl| login|\"login"),
    (Hint::Escape, r"\u00"),
];

/// A vectorised search compares as many bytes as its shortest word has, so the short words have their own.
static SEARCHES: LazyLock<[(AhoCorasick, Vec<Hint>); 2]> = LazyLock::new(|| {
    [true, false].map(|are_long| {
        let all = WORDS.iter().flat_map(|&(hint, words)| words.split('|').map(move |word| (word, hint)));
        let (words, hints): (Vec<_>, _) = all.filter(|(word, _)| (word.len() > 3) == are_long).unzip();
        let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words);
        (search.expect("the hints are few and short"), hints)
    })
});

/// Long text is put in lower case a part at a time.
const STEP: usize = 16 << 10;
const OVERLAP: usize = 32;

/// Where the hints of a text start, in order.
pub fn places_in(text: &str) -> Vec<usize> {
    let mut places = Vec::new();
    each_in(text, |_, at| places.push(at));
    places.sort_unstable();
    places
}

/// The kinds of hint that a text holds.
#[derive(Clone, Copy, Default)]
pub struct Hints(u16);

impl Hints {
    pub fn of(text: &str) -> Self {
        let mut hints = Self::default();
        each_in(text, |hint, at| {
            let counts = hint != Hint::ApiKey || may_start_key(text.as_bytes(), at);
            hints.0 |= u16::from(counts) << hint as u8;
        });
        hints
    }

    pub fn has_any(self) -> bool {
        self.0 != 0
    }

    pub fn has(self, hint: Hint) -> bool {
        self.0 >> hint as u8 & 1 == 1
    }
}

/// Rules out most of the words that only end as a key starts, such as `task-` and `msg.`. No key is so short.
fn may_start_key(text: &[u8], at: usize) -> bool {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let is_inside_a_word = match text[..at] {
        [.., b'\\', _] | [.., b'%', _, _] => false,
        [.., last] => last.is_ascii_alphanumeric() && text[at] != b'k',
        [] => false,
    };
    !is_inside_a_word && text.get(at..at + 15).is_some_and(|start| start.iter().all(is_part))
}

fn each_in(text: &str, mut visit: impl FnMut(Hint, usize)) {
    thread_local!(static LOWER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    LOWER.with_borrow_mut(|lower| {
        for start in (0..text.len()).step_by(STEP) {
            let part = &text.as_bytes()[start..text.len().min(start + STEP + OVERLAP)];
            lower.clear();
            lower.extend(part.iter().map(u8::to_ascii_lowercase));
            for (search, hints) in &*SEARCHES {
                let mut from = 0;
                while let Some(found) = search.find(Input::new(&lower[..]).range(from..)) {
                    // The words of two hints may overlap.
                    from = found.start() + 1;
                    let counts = match (&lower[found.range()], &lower[found.end()..]) {
                        // Every model call counts its tokens, and accented letters hide no keyword.
                        (b"token", [b's', b'"' | b'_' | b' ' | b'\\', ..]) => false,
                        (b"\\u00", after) => matches!(after, [b'2'..=b'7', ..]),
                        _ => true,
                    };
                    if counts && found.start() < STEP {
                        visit(hints[found.pattern()], start + found.start());
                    }
                }
            }
        }
    });
}
