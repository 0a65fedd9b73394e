//! The checks, one topic a file. Each `pub fn` here is named in the catalogue.

pub mod bad_input;
pub mod batches;
pub mod copies;
pub mod devices;
pub mod failures;
pub mod foreign;
pub mod gated_futures;
pub mod gated_order;
pub mod graphs;
pub mod huge;
pub mod language;
pub mod launches;
pub mod library;
pub mod locations;
pub mod memory;
pub mod model;
pub mod order;
pub mod peers;
pub mod pool;
pub mod raw;
pub mod report;
pub mod stencil;
pub mod symbols;
