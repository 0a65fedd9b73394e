//! The CPU back end's bandwidth, what its threads pay to wait for each other, and strict mode's cost.
//!
//! Usage: `cargo bench --bench cpu [-- triad | waits | strict]`

mod strict;
#[path = "../support/mod.rs"]
mod support;
mod triad;
mod waits;

fn main() -> support::Result {
    if support::wanted("triad") {
        triad::run()?;
    }
    if support::wanted("waits") {
        waits::run()?;
    }
    if support::wanted("strict") {
        strict::run()?;
    }
    Ok(())
}
