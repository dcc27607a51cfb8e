//! Token counts, from the many ways in which providers and SDKs spell them.

use rastro_model::Json;
use rastro_model::object::{Object, Value};

/// `input` includes the tokens read from and written to cache. What was not recorded stays absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: Option<u64>,
    pub cached: Option<u64>,
    pub cache_write: Option<u64>,
    pub output: Option<u64>,
    /// Among `output`.
    pub reasoning: Option<u64>,
}

const CACHED: &[&str] = &[
    "cached_input_tokens",
    "cached_tokens",
    "prompt_tokens_details.cached_tokens",
    "input_tokens_details.cached_tokens",
    "input_token_details.cache_read",
    "prompt_token_details.cache_read",
    "prompt_details.cache_read",
];
const CACHE_WRITE: &[&str] = &[
    "cache_write_input_tokens",
    "prompt_tokens_details.cache_write_tokens",
    "input_tokens_details.cache_write_tokens",
    "input_token_details.cache_creation",
    "prompt_token_details.cache_creation",
    "prompt_details.cache_write",
    "extra.cache_creation_input_tokens",
];

const REASONING: &[&str] = &[
    "reasoning_tokens",
    "reasoning_output_tokens",
    "completion_tokens_details.reasoning_tokens",
    "output_tokens_details.reasoning_tokens",
    "output_token_details.reasoning",
    "completion_token_details.reasoning",
    "completion_details.reasoning",
];

impl Usage {
    /// Reads a provider's or an SDK's own object.
    pub fn read(usage: Json<'_>) -> Self {
        let count = |paths: &[&str]| {
            let nested = |path: &str| path.split('.').try_fold(usage, Json::get);
            paths.iter().find_map(|path| usage.get(path).or_else(|| nested(path))?.as_u64())
        };
        let (read, written) = (count(&["cache_read_input_tokens"]), count(&["cache_creation_input_tokens"]));
        let (cached, cache_write) = (read.or(count(CACHED)), written.or(count(CACHE_WRITE)));
        if usage.get("input").is_some() || usage.get("output").is_some() {
            // Langfuse's buckets do not overlap, and are summed by a word in their keys.
            let bucket = |words: &[&str]| {
                let is_bucket = |key: &str| !key.contains('.') && words.iter().all(|word| key.contains(word));
                sum(usage.entries().filter(|(key, _)| is_bucket(key)).map(|(_, value)| value.as_u64()))
            };
            return Self {
                input: bucket(&["input"]),
                cached: bucket(&["input", "cache_read"]).or(bucket(&["input", "cached"])).or(cached),
                cache_write: bucket(&["input", "cache_creation"]).or(bucket(&["input", "cache_write"])).or(cache_write),
                output: bucket(&["output"]),
                reasoning: bucket(&["output", "reasoning"]).or(count(REASONING)),
            };
        }
        // Anthropic counts the cache apart from `input_tokens`. Whoever says `prompt_tokens` has added it.
        let input = count(&["prompt_tokens", "promptTokens", "inputTokens"]);
        let input = input.or_else(|| sum([count(&["input_tokens"]), read, written]));
        let output = count(&["output_tokens", "completion_tokens", "completionTokens", "outputTokens"]);
        Self { input, cached, cache_write, output, reasoning: count(REASONING) }
    }

    /// For counts that should hold the cache: if they are too small to, their writer left it out.
    pub fn with_cache_inside(self) -> Self {
        let cache = sum([self.cached, self.cache_write]);
        if cache > self.input { Self { input: sum([self.input, cache]), ..self } } else { self }
    }

    pub fn has_tokens(self) -> bool {
        self.input.max(self.output) > Some(0)
    }
}

fn sum(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}

impl Value for Usage {
    fn write(&self, out: &mut String) {
        let usage = Object::default().with("input_tokens", self.input).with("cached_input_tokens", self.cached);
        usage
            .with("cache_write_tokens", self.cache_write)
            .with("output_tokens", self.output)
            .with("reasoning_tokens", self.reasoning)
            .write(out);
    }

    fn is_absent(&self) -> bool {
        self.input.is_none() && self.output.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_counts_the_cache_once() {
        for text in [
            r#"{"input_tokens":10,"cache_read_input_tokens":80,"cache_creation_input_tokens":10,"output_tokens":7}"#,
            r#"{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":80},"completion_tokens":7}"#,
            r#"{"prompt_tokens":100,"cache_read_input_tokens":80,"completion_tokens":7}"#,
            r#"{"input_tokens":100,"input_token_details":{"cache_read":80},"output_tokens":7}"#,
            r#"{"input":20,"input_cached_tokens":80,"output":3,"output_reasoning":4,"total":107}"#,
            r#"{"input":100,"prompt_details.cache_read":80,"output":7,"completion_details.reasoning":4}"#,
        ] {
            let usage = Usage::read(Json::parse(text).unwrap());
            assert_eq!((usage.input, usage.cached, usage.output), (Some(100), Some(80), Some(7)), "{text}");
        }
    }
}
