//! Whose price holds for a call: that of the provider that its model's id implies, or else that its log names.

use genai_prices::Calculator;

/// Programs that serve a model from the user's own machine.
const LOCAL: &[&str] = &[
    "ollama",
    "lmstudio",
    "lm_studio",
    "lm-studio",
    "llama.cpp",
    "llama_cpp",
    "llamacpp",
    "llamafile",
    "vllm",
    "localai",
    "mlx",
];
const BEDROCK_REGIONS: &[&str] = &["global", "us", "us-gov", "eu", "apac", "au", "jp", "ca"];
const BEDROCK_MAKERS: &[&str] =
    &["anthropic", "amazon", "meta", "mistral", "cohere", "ai21", "deepseek", "openai", "qwen", "writer"];

pub(super) fn is_local(model: &str, provider: Option<&str>) -> bool {
    let is_server = |name: &str| LOCAL.iter().any(|server| name.to_ascii_lowercase().contains(server));
    // Only Ollama writes a size or a tag after a colon, as in `deepseek-r1:8b`.
    let is_size = |tag: &str| {
        tag.split('-').next().and_then(|size| size.strip_suffix('b')).is_some_and(|size| size.parse::<f32>().is_ok())
    };
    provider.is_some_and(is_server)
        || model.split_once(['/', ':']).is_some_and(|(prefix, _)| is_server(prefix))
        || model.rsplit_once(':').is_some_and(|(_, tag)| tag == "latest" || is_size(tag))
}

/// The table's id for the provider, if it knows one.
pub(super) fn of(model: &str, stated: Option<&str>) -> Option<&'static str> {
    let prefix = model.split_once(['/', ':']).map(|(prefix, _)| prefix);
    implied(model).or_else(|| known(stated?)).or_else(|| known(prefix?))
}

fn implied(model: &str) -> Option<&'static str> {
    let mut words = model.split('.').skip_while(|word| BEDROCK_REGIONS.contains(word));
    if model.starts_with("arn:aws")
        || words.next().is_some_and(|maker| BEDROCK_MAKERS.contains(&maker)) && words.next().is_some()
    {
        Some("aws")
    } else if model.contains("publishers/") || model.starts_with("claude") && model.contains('@') {
        Some("google")
    } else {
        model.split_once('/').and_then(|(prefix, _)| cloud(prefix))
    }
}

/// A cloud's name may hold a maker's too, as `azure.ai.openai` does.
fn cloud(name: &str) -> Option<&'static str> {
    let clouds = [("bedrock", "aws"), ("vertex", "google"), ("azure", "azure"), ("az.ai", "azure")];
    clouds.into_iter().find(|(word, _)| name.contains(word)).map(|(_, id)| id)
}

fn known(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    let first_word = name.split(['.', '_', '-']).next().unwrap_or_default();
    let find = |name: &str| Some(Calculator::bundled().find_provider(Some(name), None).ok()??.id());
    cloud(&name).or_else(|| [&*name, &name.replace('_', "-"), first_word].into_iter().find_map(find))
}
