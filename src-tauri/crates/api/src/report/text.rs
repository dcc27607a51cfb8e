//! How values are written into the templates. Whatever is not marked as safe is escaped, in Markdown as in HTML.

use minijinja::{AutoEscape, Environment, Value, escape_formatter};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use rastro_model::time::readable_duration;

const MARKDOWN: AutoEscape = AutoEscape::Custom("markdown");

pub(super) fn install(templates: &mut Environment<'_>) {
    templates.set_auto_escape_callback(|name| if name.ends_with(".md") { MARKDOWN } else { AutoEscape::Html });
    templates.set_formatter(|out, state, value| match value.as_str() {
        _ if value.is_none() => Ok(()),
        Some(text) if value.is_safe() => Ok(out.write_str(text)?),
        _ if state.auto_escape() == MARKDOWN => Ok(out.write_str(&escape_markdown(&value.to_string()))?),
        Some(text) => escape_formatter(out, state, &printable(text).into()),
        None => escape_formatter(out, state, value),
    });
    templates.add_filter("duration", |millis: Option<i64>| millis.map(readable_duration).unwrap_or_default());
    templates.add_filter("count", count);
    templates.add_filter("plural", |number: u64, one: &str| {
        format!("{} {one}{}", count(number), if number == 1 { "" } else { "s" })
    });
    templates.add_filter("cost", cost);
    templates.add_filter("cut", crate::cut);
    templates.add_filter("line", rastro_analysis::one_line);
    templates.add_filter("sentence", sentence);
    templates.add_filter("start", |text: &str, letters: usize| text.chars().take(letters).collect::<String>());
    templates.add_filter("prose", |text: &str| Value::from_safe_string(prose(text)));
    templates.add_filter("quote", |text: &str| Value::from_safe_string(quote(text)));
    templates.add_filter("diff", |lines: Value| diff(&lines).map(Value::from_safe_string));
    templates.add_filter("fence", |text: &str, language: &str| Value::from_safe_string(fence(text, language)));
}

fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Calls with no known price are never passed off as free.
fn cost(usd: Option<f64>, unpriced_calls: u64) -> String {
    let at_least = if unpriced_calls > 0 { "≥" } else { "" };
    match usd {
        Some(usd) if usd >= 1.0 || usd == 0.0 => format!("{at_least}${usd:.2}"),
        Some(usd) if usd >= 0.01 => format!("{at_least}${usd:.3}"),
        Some(usd) => format!("{at_least}${usd:.4}"),
        None if unpriced_calls > 0 => "unpriced".into(),
        None => String::new(),
    }
}

/// `partial-effect` as `Partial effect`.
fn sentence(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).collect::<String>()
        + &letters.as_str().replace(['-', '_'], " ")
}

/// Without the characters that would command a terminal which the file is printed to.
fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|letter: char| letter.is_control() && !"\n\t".contains(letter), "\u{fffd}")
}

/// One line that reads as it is written, wherever it stands.
fn escape_markdown(text: &str) -> String {
    let text = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let after_number = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let mut escaped = String::with_capacity(text.len());
    for (at, letter) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + letter.len_utf8()..]);
        let is_markup = match letter {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '$' => true,
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            // The start of a list, or the underline of a heading.
            '-' | '+' | '=' => at == 0,
            '.' | ')' => {
                at > 0 && at + after_number.len() == text.len() && (after.is_empty() || after.starts_with(' '))
            }
            // A bare address would become a link.
            ':' => after.starts_with("//"),
            _ => false,
        } || letter == '.' && before.ends_with("www");
        escaped.extend(is_markup.then_some('\\'));
        escaped.push(letter);
        // GitHub notifies whoever is named after an `@`, even an escaped one.
        escaped.extend((letter == '@').then_some('\u{200b}'));
    }
    escaped
}

fn quote(text: &str) -> String {
    let lines =
        text.lines().map(escape_markdown).map(|line| if line.is_empty() { ">".into() } else { format!("> {line}  ") });
    lines.collect::<Vec<_>>().join("\n")
}

/// The fence is longer than any run of backticks inside, so nothing can close it early.
fn fence(text: &str, language: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", printable(text).trim_end())
}

/// Pairs of a line's kind and its text.
fn diff(lines: &Value) -> Result<String, minijinja::Error> {
    let mut text = String::new();
    for line in lines.try_iter()? {
        let sign = match line.get_item_by_index(0)?.as_str() {
            Some("added") => "+",
            Some("removed") => "-",
            Some("heading") => "# ",
            _ => " ",
        };
        text += &format!("{sign}{}\n", line.get_item_by_index(1)?);
    }
    Ok(fence(&text, "diff"))
}

/// An agent's Markdown as HTML, as the window shows it: its own HTML as text, and links and images as their addresses.
fn prose(markdown: &str) -> String {
    let (markdown, mut html, mut addresses) = (printable(markdown), String::new(), Vec::new());
    let events = Parser::new_ext(&markdown, Options::ENABLE_TABLES).map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::Heading { .. }) => Event::Html("<p><b>".into()),
        Event::End(TagEnd::Heading(_)) => Event::Html("</b></p>".into()),
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            addresses.push(dest_url);
            Event::Text("".into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            Event::Text(addresses.pop().map(|address| format!(" ({address})")).unwrap_or_default().into())
        }
        Event::SoftBreak => Event::HardBreak,
        other => other,
    });
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MARKUP: &str = "([-+=#>*_`~|<&!\\[\\]()\\\\.:/a1 \n]|<b>|&amp;|```|http://a\\.b|\\[a\\]\\(b\\)){0,24}";

    fn parsed(markdown: &str) -> Vec<Event<'_>> {
        Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn escaped_markdown_reads_as_the_text(text in MARKUP) {
            let mut read = String::new();
            for event in parsed(&escape_markdown(&text)) {
                match event {
                    Event::Text(text) => read += &text,
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => panic!("{other:?}"),
                }
            }
            prop_assert_eq!(read, text.split_whitespace().collect::<Vec<_>>().join(" "));
        }

        #[test]
        fn nothing_leaves_a_fence(text in MARKUP) {
            let fenced = fence(&text, "text");
            prop_assert_eq!(parsed(&fenced).iter().filter(|event| !matches!(event, Event::Text(_))).count(), 2);
        }

        #[test]
        fn prose_holds_no_link_and_no_tag_of_its_own(text in MARKUP) {
            let html = prose(&text).replace("<p><b>", "");
            prop_assert!(!html.contains("<b>") && !html.contains("<a ") && !html.contains("<img"), "{}", html);
        }
    }
}
