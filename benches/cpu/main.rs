//! The CPU back end's bandwidth, and what its threads pay to wait for each other.
//!
//! Usage: `cargo bench --bench cpu [-- triad | waits]`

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
    Ok(())
}
