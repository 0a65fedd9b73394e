//! Finds the kernels of a cubin or an AMD code object that synchronise their grid.
//!
//! Only the compiler knows which kernels reach the barrier, so `grid_barrier.h` leaves a symbol in
//! the machine code of each.

use std::collections::{BTreeSet, HashSet};

use object::read::elf::{ElfFile64, ElfSymbol64};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind, SymbolIndex,
    SymbolKind,
};

/// A part of that symbol's name.
pub const GRID_BARRIER_MARK: &str = "anygpu_syncs_grid";

/// The number of a section, and an address in it.
type Place = (usize, usize);

/// Their names in `binary`, and those of the functions through which they reach the barrier.
pub fn kernels_that_sync_grids(binary: &[u8]) -> HashSet<String> {
    let Ok(file) = ElfFile64::<LittleEndian>::parse(binary) else { return HashSet::new() };
    let marks =
        file.symbols().filter(|it| it.name().is_ok_and(|it| it.contains(GRID_BARRIER_MARK)));
    let mut places = BTreeSet::new();
    places.extend(marks.filter_map(|mark| place(&mark)));
    let mut marked = HashSet::new();
    // A debug build keeps each function apart, so the call of a marked one is a mark too.
    while !places.is_empty() {
        let functions = file.symbols().filter(|it| it.kind() == SymbolKind::Text);
        let holders = functions.filter(|it| holds_any(it, &places)).map(|it| it.index());
        let new = holders.filter(|index| marked.insert(*index)).collect();
        places = calls_of(&file, &new);
    }
    let names = marked.into_iter().filter_map(|it| file.symbol_by_index(it).ok()?.name().ok());
    names.map(str::to_owned).collect()
}

fn place(symbol: &ElfSymbol64<'_, '_, LittleEndian>) -> Option<Place> {
    Some((symbol.section_index()?.0, symbol.address() as usize))
}

fn holds_any(function: &ElfSymbol64<'_, '_, LittleEndian>, places: &BTreeSet<Place>) -> bool {
    place(function).is_some_and(|(section, start)| {
        let end = start.saturating_add(function.size() as usize);
        places.range((section, start)..(section, end)).next().is_some()
    })
}

/// Where code names one of `functions`.
fn calls_of(
    file: &ElfFile64<'_, LittleEndian>,
    functions: &HashSet<SymbolIndex>,
) -> BTreeSet<Place> {
    let mut calls = BTreeSet::new();
    for code in file.sections().filter(|section| section.kind() == SectionKind::Text) {
        for (offset, relocation) in code.relocations() {
            if let RelocationTarget::Symbol(target) = relocation.target()
                && functions.contains(&target)
            {
                calls.insert((code.index().0, offset as usize));
            }
        }
    }
    calls
}
