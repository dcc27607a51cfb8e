//! Graph files, the audit, the overlay, its findings and its drawings.

mod audit;
mod drawing;
mod file;
mod findings;
mod overlay;
mod script;
