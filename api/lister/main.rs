//! Prints the public items of one crate, a line each, from the JSON that rustdoc wrote for it.

use std::collections::HashSet;

/// Lines that promise nothing: the compiler's unstable traits, and the methods of derived ones.
const NOISE: [&str; 12] = [
    "marker::Freeze for",
    "marker::StructuralPartialEq for",
    "marker::UnsafeUnpin for",
    "::clone(&self",
    "::cmp(&self",
    "::default()",
    "::drop(&mut self",
    "::eq(&self",
    "::fmt(&self",
    "::hash<",
    "::partial_cmp(&self",
    "ops::drop::Drop for",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args_os().nth(1).ok_or("usage: api-lister CRATE.json")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    let mut seen = HashSet::new();
    for line in api.items().map(ToString::to_string) {
        if !NOISE.iter().any(|noise| line.contains(noise)) && seen.insert(line.clone()) {
            println!("{line}");
        }
    }
    Ok(())
}
