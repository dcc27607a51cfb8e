//! What is particular to each framework: where it puts its pauses, decisions, nodes and names.

mod adk;
mod agent_framework;
mod claude_code;
mod crewai;
mod langchain;
pub mod langgraph;
mod mastra;
mod mlflow;
pub mod openai_agents;
mod pydantic_ai;
mod smolagents;
mod strands;
mod vercel;

use super::conventions::OtelSpan;

/// Each sees every span once its kind and name are known, and before the conventions take its payloads.
pub const ADAPTERS: &[fn(&mut OtelSpan)] = &[
    adk::adapt,
    agent_framework::adapt,
    claude_code::adapt,
    crewai::adapt,
    mastra::adapt,
    mlflow::adapt,
    openai_agents::adapt,
    pydantic_ai::adapt,
    smolagents::adapt,
    strands::adapt,
    vercel::adapt,
];

/// What frameworks tell the model in place of the result of a tool that a person refused.
const REFUSALS: &[&str] =
    &[adk::REFUSAL, langchain::REFUSAL, openai_agents::REFUSAL, pydantic_ai::REFUSAL, vercel::REFUSAL];

/// A result that only quotes one, such as a page of documentation, is longer.
pub fn is_refusal_text(result: &str) -> bool {
    result.len() < 300 && REFUSALS.iter().any(|text| result.contains(text))
}
