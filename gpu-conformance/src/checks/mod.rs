//! The checks, one topic a file. Each `pub fn` here is named in the catalogue.

pub mod copies;
pub mod gated_order;
pub mod graphs;
pub mod launches;
pub mod memory;
pub mod order;
pub mod peers;
pub mod symbols;
