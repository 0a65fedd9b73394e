//! Tells a copy of unwritten floats from arithmetic on them.
//!
//! Their poison is a NaN, so `2 * x` stores the same bits as `x` does. Only the machine code between
//! the load and the store differs.

use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind};

/// Code that is further apart than this is not taken for one expression.
const LONGEST_EXPRESSION: u64 = 1024;

/// Whether a library computes with floats between two addresses in its code.
pub(crate) fn computes(library: &[u8], from: usize, to: usize) -> bool {
    let (from, to) = (from as u64, to as u64);
    let Ok(file) = <ElfFile64<'_>>::parse(library) else { return false };
    let length = to.wrapping_sub(from);
    let calls_math = |target| {
        let RelocationTarget::Symbol(index) = target else { return false };
        let symbol = file.symbol_by_index(index).ok().filter(ObjectSymbol::is_undefined);
        symbol.is_some_and(|it| it.name().is_ok_and(|name| !name.starts_with("__tls")))
    };
    let mut code = file.sections().filter(|section| section.kind() == SectionKind::Text);
    length <= LONGEST_EXPRESSION
        && code.any(|section| {
            let Ok(Some(bytes)) = section.data_range(from, length) else { return false };
            let mut calls = section.relocations().filter(|(at, _)| (from..to).contains(at));
            has_arithmetic(bytes) || calls.any(|(_, call)| calls_math(call.target()))
        })
}

/// Looks for SSE's scalar square root, addition, multiplication, subtraction or division.
#[cfg(target_arch = "x86_64")]
fn has_arithmetic(code: &[u8]) -> bool {
    const OPERATIONS: [u8; 5] = [0x51, 0x58, 0x59, 0x5c, 0x5e];
    (0..code.len()).any(|at| match code[at..] {
        // The optional byte after the prefix names the upper registers.
        [0xf2 | 0xf3, 0x0f, operation, ..] | [0xf2 | 0xf3, 0x40..=0x4f, 0x0f, operation, ..] => {
            OPERATIONS.contains(&operation)
        }
        _ => false,
    })
}

/// Looks for AArch64's scalar floating-point instructions that have two sources.
#[cfg(not(target_arch = "x86_64"))]
fn has_arithmetic(code: &[u8]) -> bool {
    code.as_chunks().0.iter().any(|word| u32::from_le_bytes(*word) & 0xff20_0c00 == 0x1e20_0800)
}
