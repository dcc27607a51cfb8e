//! Reads what Python's `repr` prints, which several SDKs log in place of JSON.

use crate::Json;

/// The value as JSON, if all of the text is one literal.
pub fn whole_literal(text: &str) -> Option<String> {
    literal(text).filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
}

/// The literal that the text starts with, as JSON, and the text after it.
pub fn literal(text: &str) -> Option<(String, &str)> {
    let (mut json, mut rest, mut depth) = (String::new(), text, 0_usize);
    loop {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let mut len = 1;
        match first {
            '{' | '[' | '(' => {
                depth += 1;
                json.push(if first == '{' { '{' } else { '[' });
            }
            '}' | ']' | ')' => {
                depth = depth.checked_sub(1)?;
                json.truncate(json.strip_suffix(',').map_or(json.len(), str::len));
                json.push(if first == '}' { '}' } else { ']' });
            }
            ',' | ':' => json.push(first),
            '\'' | '"' => len = string(rest, first, &mut json)?,
            _ => {
                len = rest
                    .find(|letter: char| !letter.is_ascii_alphanumeric() && !"+-.".contains(letter))
                    .unwrap_or(rest.len());
                json.push_str(match &rest[..len] {
                    "True" => "true",
                    "False" => "false",
                    "None" => "null",
                    number if number.parse::<f64>().is_ok() && !json.ends_with(|last: char| last.is_ascii_digit()) => {
                        number
                    }
                    _ => return None,
                });
            }
        }
        rest = &rest[len..];
        if depth == 0 {
            return Json::parse(&json).is_ok().then_some((json, rest));
        }
    }
}

/// Writes the string that `text` starts with, and gives its length there.
fn string(text: &str, quote: char, json: &mut String) -> Option<usize> {
    let (mut value, mut letters) = (String::new(), text[1..].chars());
    loop {
        value.push(match letters.next()? {
            letter if letter == quote => break,
            '\\' => match letters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                kind @ ('x' | 'u' | 'U') => {
                    let digits: String = letters
                        .by_ref()
                        .take(if kind == 'x' {
                            2
                        } else if kind == 'u' {
                            4
                        } else {
                            8
                        })
                        .collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                letter => letter,
            },
            letter => letter,
        });
    }
    json.push_str(&serde_json::to_string(&value).ok()?);
    Some(text.len() - letters.as_str().len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_become_json_and_other_text_does_not() {
        let read = whole_literal;
        let json = r#"{"a":[1],"it's":"é\n'","n":107505301260286111222,"ok":[true,null]}"#;
        let repr = r#"{'a': (1,), "it's": '\xe9\n\'', 'n': 107505301260286111222, 'ok': [True, None]}"#;
        assert_eq!(read(repr).as_deref(), Some(json));
        assert_eq!(["[INFO] up", "{'a': Thing()}", "[1] note", "[1 2]", "{'a'"].map(read), [const { None }; 5]);
    }
}
