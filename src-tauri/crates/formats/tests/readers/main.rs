//! The readers, through the crate's public face.

mod coding_agents;
mod documents;
mod framing;
mod fuzz;
mod library;
mod masking;
mod snapshots;
mod spans;
mod transcripts;
