//! Text as search compares it: in lower case and without accents.
//!
//! Folding goes letter by letter, so a text that holds another still holds it once both are folded.

use std::borrow::Cow;

use unicode_normalization::char::decompose_canonical;

use crate::json::chunk::{Chunk, LEN, equal};

pub fn fold(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        let mut folded = String::with_capacity(text.len());
        text.chars().for_each(|letter| fold_letter(letter, |plain| folded.push(plain)));
        Cow::Owned(folded)
    } else if text.bytes().fold(false, |found, byte| found | byte.is_ascii_uppercase()) {
        Cow::Owned(text.to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    }
}

fn fold_letter(letter: char, mut emit: impl FnMut(char)) {
    // Arrows, the lines of boxes and other signs fill the output of tools, and have neither case nor accents.
    if letter.is_ascii()
        || matches!(letter, '\u{2010}'..='\u{2027}' | '\u{2190}'..='\u{2199}' | '\u{2500}'..='\u{27bf}')
    {
        return emit(letter.to_ascii_lowercase());
    }
    fold_by_tables(letter, emit);
}

fn fold_by_tables(letter: char, mut emit: impl FnMut(char)) {
    decompose_canonical(letter, |part| {
        for lower in part.to_lowercase() {
            match lower {
                '\u{300}'..='\u{36f}' => {}
                'ς' => emit('σ'),
                _ => emit(lower),
            }
        }
    });
}

/// Folds lines of JSON whole, with their escapes decoded, into what the index and the quick scan look at.
/// The result has the same lines: an escaped line break becomes a space.
pub fn fold_json_lines(lines: &str, folded: &mut Vec<u8>) {
    folded.clear();
    folded.reserve(lines.len() + LEN);
    let (bytes, mut at) = (lines.as_bytes(), 0);
    while at < bytes.len() {
        // A whole chunk is put in lower case, and then cut back to its first escape or letter beyond ASCII.
        let chunk = Chunk::of(&bytes[at..]);
        let special = chunk.such_that(|bytes| equal(bytes, b'\\') | bytes).trailing_zeros() as usize;
        let plain = special.min(bytes.len() - at);
        folded.extend_from_slice(&chunk.in_lower_case());
        folded.truncate(folded.len() - LEN + plain);
        at += plain;
        match bytes[at..] {
            _ if plain == LEN => {}
            [b'\\', escaped @ (b'n' | b'"' | b'\\'), ..] => {
                folded.push(if escaped == b'n' { b' ' } else { escaped });
                at += 2;
            }
            _ => {
                let Some((letter, len)) = lines.get(at..).and_then(next_letter) else { break };
                fold_letter(if letter == '\n' { ' ' } else { letter }, |plain| {
                    folded.extend_from_slice(plain.encode_utf8(&mut [0; 4]).as_bytes());
                });
                at += len;
            }
        }
    }
}

/// The pieces of a folded text that [`fold_json_lines`] gives for certain wherever a value holds that text.
pub(crate) fn sure_pieces(folded: &str) -> impl Iterator<Item = &str> {
    folded.split(['\n', char::REPLACEMENT_CHARACTER]).filter(|piece| !piece.is_empty())
}

/// The letter that a text starts with, and how many bytes spell it.
fn next_letter(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let Some(escape) = text.strip_prefix('\\') else {
        return text.chars().next().map(|letter| (letter, letter.len_utf8()));
    };
    Some(match escape.chars().next()? {
        'u' => match char::decode_utf16([unit(0), unit(6)].into_iter().flatten()).next()? {
            Ok(letter) => (letter, 6 * letter.len_utf16()),
            Err(_) => (char::REPLACEMENT_CHARACTER, 6),
        },
        'n' => ('\n', 2),
        't' => ('\t', 2),
        'r' => ('\r', 2),
        'b' => ('\u{8}', 2),
        'f' => ('\u{c}', 2),
        other => (other, 2),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_accents_go() {
        assert_eq!(fold("PublicaÇÃO İ ΟΔΟΣ οδος 東京"), "publicacao i οδοσ οδοσ 東京");
        assert_eq!(fold("e\u{301}"), "e");
    }

    #[test]
    fn the_short_cut_folds_as_the_tables_do() {
        for letter in '\0'..'\u{3000}' {
            let (mut short, mut long) = (String::new(), String::new());
            fold_letter(letter, |plain| short.push(plain));
            fold_by_tables(letter, |plain| long.push(plain));
            assert_eq!(short, long);
        }
    }

    #[test]
    fn lines_fold_as_their_text_does_wherever_an_escape_falls() {
        for (lead, mut folded) in (0..140).map(|len| ("Z".repeat(len), Vec::new())) {
            let text = format!("{lead}\\\"É@[`{{\t{lead}→");
            fold_json_lines(&serde_json::json!(text).to_string(), &mut folded);
            assert_eq!(String::from_utf8(folded).unwrap(), format!("\"{}\"", fold(&text)));
        }
    }

    #[test]
    fn escapes_are_decoded_and_lines_stay_lines() {
        let mut folded = Vec::new();
        fold_json_lines("{\"A\":\"\\u00C7\\ud83d\\ude00\\n\\\\n\\/\"}\n[\"É\\ud83d\\u0041\"]\n", &mut folded);
        assert_eq!(String::from_utf8(folded).unwrap(), "{\"a\":\"c😀 \\n/\"}\n[\"e\u{fffd}a\"]\n");
    }
}
