//! The readers, through the crate's public face.

mod framing;
mod library;
mod masking;
