//! Finds the kernels of a cubin or an AMD code object that synchronise their grid.
//!
//! Only the compiler knows which kernels reach the barrier, so `grid_barrier.h` leaves a symbol in
//! the machine code of each.

use std::collections::{BTreeSet, HashSet};

use object::read::elf::{ElfFile64, ElfSymbol64};
use object::{LittleEndian, Object, ObjectSymbol, SymbolKind};

/// A part of that symbol's name.
pub const GRID_BARRIER_MARK: &str = "anygpu_syncs_grid";

/// Their names in `binary`.
pub fn kernels_that_sync_grids(binary: &[u8]) -> HashSet<String> {
    let Ok(file) = ElfFile64::<LittleEndian>::parse(binary) else { return HashSet::new() };
    let place = |symbol: &ElfSymbol64<'_, '_, LittleEndian>| {
        Some((symbol.section_index()?.0, symbol.address()))
    };
    let marks =
        file.symbols().filter(|it| it.name().is_ok_and(|it| it.contains(GRID_BARRIER_MARK)));
    let marks: BTreeSet<_> = marks.filter_map(|mark| place(&mark)).collect();
    let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
    let marked = functions.filter_map(|function| {
        let (section, start) = place(&function)?;
        marks.range((section, start)..(section, start.saturating_add(function.size()))).next()?;
        Some(function.name().ok()?.to_owned())
    });
    marked.collect()
}
