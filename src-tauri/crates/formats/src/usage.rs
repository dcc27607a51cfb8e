//! Token counts, from the many ways in which providers and SDKs spell them.

use rastro_model::Json;
use rastro_model::object::{Object, Value};

/// What was not recorded stays absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// With the tokens read from and written to cache.
    pub input: Option<u64>,
    pub cached: Option<u64>,
    pub cache_write: Option<u64>,
    /// The part of `cache_write` that is kept for an hour.
    pub cache_write_1h: Option<u64>,
    /// With `reasoning`.
    pub output: Option<u64>,
    pub reasoning: Option<u64>,
    /// Searches that the provider ran within the call.
    pub web_searches: Option<u64>,
    /// A word from [`service_tier`].
    pub service_tier: Option<&'static str>,
}

const CACHED: &[&str] = &[
    "cached_input_tokens",
    "cached_tokens",
    "cache_read_tokens",
    "cacheReadTokens",
    "cachedInputTokens",
    "cachedContentTokenCount",
    "cached_content_token_count",
    "prompt_cache_hit_tokens",
    "prompt_tokens_details.cached_tokens",
    "input_tokens_details.cached_tokens",
    "input_token_details.cache_read",
    "prompt_token_details.cache_read",
    "prompt_details.cache_read",
];
const CACHE_WRITE: &[&str] = &[
    "cache_write_input_tokens",
    "cache_write_tokens",
    "cacheWriteTokens",
    "prompt_tokens_details.cache_write_tokens",
    "input_tokens_details.cache_write_tokens",
    "input_token_details.cache_creation",
    "prompt_token_details.cache_creation",
    "prompt_details.cache_write",
    "extra.cache_creation_input_tokens",
];
/// Anthropic, Bedrock and Inspect count these apart from the input.
const CACHED_APART: &[&str] = &["cache_read_input_tokens", "cacheReadInputTokens", "input_tokens_cache_read"];
const CACHE_WRITE_APART: &[&str] =
    &["cache_creation_input_tokens", "cacheCreationInputTokens", "cacheWriteInputTokens", "input_tokens_cache_write"];
const CACHE_WRITE_1H: &[&str] = &[
    "cache_creation.ephemeral_1h_input_tokens",
    "extra.cache_creation.ephemeral_1h_input_tokens",
    "input_token_details.ephemeral_1h_input_tokens",
    "prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens",
    "input_cache_creation_1h",
];
const REASONING: &[&str] = &[
    "reasoning_tokens",
    "reasoningTokens",
    "reasoning_output_tokens",
    "output_reasoning",
    "output_reasoning_tokens",
    "thoughtsTokenCount",
    "thoughts_token_count",
    "completion_tokens_details.reasoning_tokens",
    "output_tokens_details.reasoning_tokens",
    "output_tokens_details.thinking_tokens",
    "output_token_details.reasoning",
    "completion_token_details.reasoning",
    "completion_details.reasoning",
];
/// Whoever says one of these has added the cache.
const WHOLE_INPUT: &[&str] =
    &["prompt_tokens", "promptTokens", "promptTokenCount", "prompt_token_count", "input_token_count"];
const OUTPUT: &[&str] = &[
    "output_tokens",
    "completion_tokens",
    "completionTokens",
    "outputTokens",
    "candidatesTokenCount",
    "candidates_token_count",
    "output_token_count",
];
const TOTAL: &[&str] = &["total_tokens", "totalTokens", "totalTokenCount", "total_token_count"];

/// The way of serving a request that this word names, if it has prices of its own.
pub fn service_tier(word: &str) -> Option<&'static str> {
    ["fast", "ultrafast", "priority", "flex", "batch"].into_iter().find(|tier| word.eq_ignore_ascii_case(tier))
}

impl Usage {
    /// Reads a provider's or an SDK's own object.
    pub fn read(usage: Json<'_>) -> Self {
        let entries: Vec<_> = usage.entries().collect();
        let get = |wanted: &str| entries.iter().find(|(key, _)| key == wanted).map(|(_, value)| *value);
        let count = |paths: &[&str]| {
            let nested = |path: &str| {
                let (first, rest) = path.split_once('.')?;
                rest.split('.').try_fold(get(first)?, Json::get)
            };
            let leads_to = |key: &str, path: &str| {
                matches!(path.as_bytes().get(key.len()), None | Some(b'.')) && path.starts_with(key)
            };
            let may_be_there = |path: &&&str| entries.iter().any(|(key, _)| leads_to(key, path));
            paths.iter().filter(may_be_there).find_map(|path| get(path).or_else(|| nested(path))?.as_u64())
        };
        let (read, written) = (count(CACHED_APART), count(CACHE_WRITE_APART));
        let counts = Self {
            input: count(WHOLE_INPUT).or_else(|| sum([count(&["input_tokens", "inputTokens"]), read, written])),
            cached: read.or_else(|| count(CACHED)),
            cache_write: written.or_else(|| count(CACHE_WRITE)),
            cache_write_1h: count(CACHE_WRITE_1H),
            output: count(OUTPUT),
            reasoning: count(REASONING),
            web_searches: count(&["server_tool_use.web_search_requests", "webSearchRequests"]),
            service_tier: ["speed", "service_tier"].into_iter().find_map(|key| service_tier(&get(key)?.as_str()?)),
        };
        if ["input", "output"].into_iter().all(|key| get(key).is_none_or(Json::is_null)) {
            return counts.fitted_to(count(TOTAL));
        }
        // Langfuse's buckets do not overlap, and are summed by a word in their keys.
        let bucket = |words: &[&str]| {
            let is_bucket = |key: &str| !key.contains('.') && words.iter().all(|word| key.contains(word));
            sum(entries.iter().filter(|(key, _)| is_bucket(key)).map(|(_, value)| value.as_u64()))
        };
        Self {
            input: bucket(&["input"]),
            cached: bucket(&["input", "cache_read"]).or(bucket(&["input", "cached"])).or(counts.cached),
            cache_write: bucket(&["input", "cache_creation"])
                .or(bucket(&["input", "cache_write"]))
                .or(counts.cache_write),
            output: bucket(&["output"]),
            ..counts
        }
    }

    /// For counts that should hold the cache: if they are too small to, their writer left it out.
    pub fn with_cache_inside(self) -> Self {
        let cache = sum([self.cached, self.cache_write]);
        if cache > self.input { Self { input: sum([self.input, cache]), ..self } } else { self }
    }

    /// A stated total shows whether the writer left the cache out of the input, or the reasoning out of the output.
    pub fn fitted_to(self, total: Option<u64>) -> Self {
        let inputs = [self.input, sum([self.input, self.cached, self.cache_write])];
        let outputs = [self.output, sum([self.output, self.reasoning])];
        let mut readings = inputs.into_iter().flat_map(|input| outputs.map(|output| Self { input, output, ..self }));
        readings.find(|reading| sum([reading.input, reading.output]) == total).unwrap_or(self)
    }

    pub fn has_tokens(self) -> bool {
        self.input.max(self.output) > Some(0)
    }

    pub fn plus(self, other: Self) -> Self {
        self.combined(other, |one, other| sum([one, other]))
    }

    /// What a running total has gained since an earlier one.
    pub fn since(self, earlier: Self) -> Self {
        self.combined(earlier, |now, then| Some(now?.saturating_sub(then.unwrap_or(0))))
    }

    fn combined(self, other: Self, combine: fn(Option<u64>, Option<u64>) -> Option<u64>) -> Self {
        Self {
            input: combine(self.input, other.input),
            cached: combine(self.cached, other.cached),
            cache_write: combine(self.cache_write, other.cache_write),
            cache_write_1h: combine(self.cache_write_1h, other.cache_write_1h),
            output: combine(self.output, other.output),
            reasoning: combine(self.reasoning, other.reasoning),
            web_searches: combine(self.web_searches, other.web_searches),
            service_tier: self.service_tier,
        }
    }
}

pub fn sum(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}

impl Value for Usage {
    fn write(&self, out: &mut String) {
        let if_any = |count: Option<u64>| count.filter(|&count| count > 0);
        Object::default()
            .with("input_tokens", self.input)
            .with("cached_input_tokens", self.cached)
            .with("cache_write_tokens", self.cache_write)
            .with("cache_write_1h_tokens", if_any(self.cache_write_1h))
            .with("output_tokens", self.output)
            .with("reasoning_tokens", self.reasoning)
            .with("web_searches", if_any(self.web_searches))
            .with("service_tier", self.service_tier)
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
    fn every_spelling_counts_the_cache_and_the_reasoning_once() {
        for text in [
            r#"{"input_tokens":10,"cache_read_input_tokens":80,"cache_creation_input_tokens":10,"output_tokens":7}"#,
            r#"{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":80},"completion_tokens":7}"#,
            r#"{"prompt_tokens":100,"cache_read_input_tokens":80,"completion_tokens":7}"#,
            r#"{"input_tokens":100,"input_token_details":{"cache_read":80},"output_tokens":7}"#,
            r#"{"input":20,"input_cached_tokens":80,"output":3,"output_reasoning":4,"total":107}"#,
            r#"{"input":100,"prompt_details.cache_read":80,"output":7,"completion_details.reasoning":4}"#,
            r#"{"inputTokens":20,"cacheReadInputTokens":80,"outputTokens":7,"totalTokens":107}"#,
            r#"{"inputTokens":100,"cacheReadTokens":80,"outputTokens":7}"#,
            r#"{"input_tokens":20,"cached_tokens":80,"output_tokens":7,"total_tokens":107}"#,
            r#"{"promptTokenCount":100,"cachedContentTokenCount":80,"candidatesTokenCount":3,"thoughtsTokenCount":4,"totalTokenCount":107}"#,
            r#"{"promptTokenCount":100,"cachedContentTokenCount":80,"candidatesTokenCount":7,"thoughtsTokenCount":4,"totalTokenCount":107}"#,
        ] {
            let usage = Usage::read(Json::parse(text).unwrap());
            assert_eq!((usage.input, usage.cached, usage.output), (Some(100), Some(80), Some(7)), "{text}");
        }
    }
}
