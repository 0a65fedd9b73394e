//! Printing that behaves in a pipe: a reader that leaves early is no error, and the exit status still
//! tells the verdict.

use std::fmt::Display;
use std::io::{self, Write};

/// Prints a line of results.
pub fn line(text: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Prints a command's one JSON document.
pub fn json(document: &serde_json::Value) -> io::Result<()> {
    line(format_args!("{document:#}"))
}

/// Prints a line of diagnostics.
pub fn note(text: impl Display) {
    // There is nowhere left to report that this failed.
    let _ = writeln!(io::stderr(), "{text}");
}

/// Prints aligned columns under their headings, or nothing if there are no rows.
pub fn table<const COLUMNS: usize>(
    headings: [&str; COLUMNS],
    rows: &[[String; COLUMNS]],
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let headings = headings.map(str::to_owned);
    let all_rows = || [&headings].into_iter().chain(rows);
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        all_rows().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    all_rows().try_for_each(|row| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        line(cells.collect::<String>().trim_end())
    })
}
