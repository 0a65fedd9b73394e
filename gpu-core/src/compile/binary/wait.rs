//! Finds the kernels of a cubin that begin by waiting for the kernel before them.
//!
//! Only such a kernel may be started early. Its source proves nothing, as the compiler may move a
//! load that it takes for read-only above the wait. So this reads the machine code, and gives up at
//! any instruction that it does not know to be harmless.

use std::collections::HashSet;

use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection, elf};

/// A kernel's code is in a section under this and its name.
const CODE_PREFIX: &str = ".text.";
const INSTRUCTION_BYTES: usize = 16;

/// The low 16 bits of `ACQBULK`, which is `griddepcontrol.wait`, with no predicate.
const WAIT: u16 = 0x782e;

/// The operation is in the low bits. The three above them say what kinds its operands are.
const OPERATION: u16 = 0x1ff;

/// Operations that use only registers and constant memory, as `nvdisasm` shows them for `sm_90` to
/// `sm_120`.
const HARMLESS: [(u16, &str); 18] = [
    (0x002, "MOV"),
    (0x005, "CS2R"),
    (0x00c, "ISETP"),
    (0x010, "IADD3"),
    (0x011, "LEA"),
    (0x012, "LOP3"),
    (0x019, "SHF"),
    (0x024, "IMAD"),
    (0x025, "IMAD.WIDE"),
    (0x036, "VIADD"),
    (0x082, "UMOV"),
    (0x090, "UIADD3"),
    (0x0b9, "ULDC"),
    (0x118, "NOP"),
    (0x119, "S2R"),
    (0x182, "LDC"),
    (0x1ac, "LDCU"),
    (0x1c3, "S2UR"),
];

/// Their names in `binary`, which is loaded on a device of this compute capability.
pub fn kernels_that_wait_first(binary: &[u8], (major, _): (u32, u32)) -> HashSet<String> {
    let cubin = ElfFile64::<LittleEndian>::parse(binary).ok().filter(|file| {
        file.elf_header().e_machine(LittleEndian) == elf::EM_CUDA && (9..=12).contains(&major)
    });
    let sections = cubin.iter().flat_map(|file| file.sections());
    let waiting = sections.filter_map(|section| {
        let name = section.name().ok()?.strip_prefix(CODE_PREFIX)?;
        waits_first(section.data().ok()?).then(|| name.to_owned())
    });
    waiting.collect()
}

fn waits_first(code: &[u8]) -> bool {
    let is_harmless = |start: &u16| HARMLESS.iter().any(|(known, _)| *known == start & OPERATION);
    let instructions = code.chunks_exact(INSTRUCTION_BYTES);
    let mut starts = instructions.map(|bytes| u16::from_le_bytes([bytes[0], bytes[1]]));
    starts.find(|start| !is_harmless(start)) == Some(WAIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_harmless_instructions_may_come_before_the_wait() {
        let waits = |starts: &[u16]| {
            waits_first(&Vec::from_iter(starts.iter().flat_map(|it| u128::from(*it).to_le_bytes())))
        };
        let (constant, load, branch, predicated_wait) = (0x7b82, 0x7981, 0x0947, 0x082e);
        assert!(waits(&[constant, WAIT, load]));
        for starts in [[constant, load, WAIT], [branch, WAIT, load], [constant; 3]] {
            assert!(!waits(&starts));
        }
        assert!(!waits(&[constant, predicated_wait, WAIT]));
    }
}
