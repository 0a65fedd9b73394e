//! `anygpu cache`: lists or clears the kernel cache.

use std::io;
use std::time::{Duration, SystemTime};

use gpu_core::compile::{Cache, CacheEntry};
use gpu_core::units::Bytes;
use serde_json::{Value, json};

use crate::{Verdict, output};

#[derive(Debug, clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    listing: Listing,
}

#[derive(Clone, Copy, Debug, clap::Args)]
struct Listing {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, clap::Subcommand)]
enum Action {
    /// List the entries, the most recently used first (the default)
    List(Listing),
    /// Remove every entry, and no other file
    Clear,
}

/// The cache that programs in this environment use.
pub fn locate() -> Result<Cache, Box<dyn std::error::Error>> {
    Ok(Cache::from_environment()?.ok_or("there is no cache folder, as HOME is not set")?)
}

pub fn run(arguments: &Arguments) -> Verdict {
    let cache = locate()?;
    let folder = cache.folder().display();
    let in_folder = |error: io::Error| format!("cannot use the cache in {folder}: {error}");
    match arguments.action.unwrap_or(Action::List(arguments.listing)) {
        Action::Clear => {
            let count = count(cache.clear().map_err(in_folder)?);
            output::line(format_args!("removed {count} from {folder}"))?;
        }
        Action::List(Listing { json: true }) => {
            output::json(&document(&cache, &cache.entries().map_err(in_folder)?))?;
        }
        Action::List(Listing { json: false }) => {
            print(&cache, &cache.entries().map_err(in_folder)?)?;
        }
    }
    Ok(true)
}

/// One line on how full the cache is.
pub fn summary(cache: &Cache, entries: &[CacheEntry]) -> String {
    let (used, limit) = (Bytes(total_bytes(entries) as usize), Bytes(cache.limit() as usize));
    format!("{}, {used} of {limit}, in {}", count(entries.len()), cache.folder().display())
}

fn count(entries: usize) -> String {
    format!("{entries} {}", if entries == 1 { "entry" } else { "entries" })
}

pub fn total_bytes(entries: &[CacheEntry]) -> u64 {
    entries.iter().map(|entry| entry.bytes).sum()
}

/// The target and the kernels' names; `None` if the entry is damaged.
fn contents(entry: &CacheEntry) -> Option<(String, Vec<String>)> {
    let (target, image) = entry.read()?;
    Some((target, image.kernels.into_iter().map(|kernel| kernel.name).collect()))
}

fn print(cache: &Cache, entries: &[CacheEntry]) -> io::Result<()> {
    let row = |entry: &CacheEntry| {
        let (target, kernels) = contents(entry).unwrap_or(("(damaged)".to_owned(), Vec::new()));
        let used = ago(entry.used.elapsed().unwrap_or_default());
        [target, Bytes(entry.bytes as usize).to_string(), used, kernels.join(", ")]
    };
    let rows: Vec<_> = entries.iter().map(row).collect();
    output::table(["target", "size", "last used", "kernels"], &rows)?;
    output::line(summary(cache, entries))
}

fn ago(age: Duration) -> String {
    let units = [("d", 86_400), ("h", 3600), ("min", 60)];
    let (unit, seconds) =
        units.into_iter().find(|unit| age.as_secs() >= unit.1).unwrap_or(("s", 1));
    format!("{} {unit} ago", age.as_secs() / seconds)
}

fn document(cache: &Cache, entries: &[CacheEntry]) -> Value {
    let describe = |entry: &CacheEntry| {
        let (target, kernels) = contents(entry).unzip();
        let used = entry.used.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        json!({
            "path": entry.path.to_string_lossy(),
            "bytes": entry.bytes,
            "used": used.as_secs(),
            "target": target,
            "kernels": kernels,
        })
    };
    json!({
        "folder": cache.folder().to_string_lossy(),
        "bytes": total_bytes(entries),
        "limit_bytes": cache.limit(),
        "entries": entries.iter().map(describe).collect::<Value>(),
    })
}
