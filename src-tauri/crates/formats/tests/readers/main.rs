//! The readers, through the crate's public face.

mod framing;
mod fuzz;
mod library;
mod masking;
mod snapshots;
mod spans;
mod transcripts;
