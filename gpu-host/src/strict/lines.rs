//! Turns an address in a kernel into the user's file and line.

use addr2line::gimli::{self, Dwarf, EndianSlice, NativeEndian, SectionId};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection};

use crate::module::Module;
use crate::run::QueuedLaunch;

/// What the line tables call the compiler's working folder, which leads each relative name.
pub(crate) const BUILD_FOLDER: &str = "/anygpu-build";

/// The files of the Rust functions that kernels call, such as `Ptr::write`. Their caller's line is
/// the one that helps.
const LOOPS: &str = "gpu-loops/src/";

/// The innermost line outside the preludes that led to the call which returns to `code`. Only
/// libraries compiled for strict mode have line tables.
pub(crate) fn source_line(launch: &QueuedLaunch, code: usize) -> Option<(String, u32)> {
    line_at(&launch.module, code.checked_sub(launch.base + 1)?)
}

/// As [`source_line`], for an offset in the library that lies within a call.
pub(super) fn line_at(module: &Module, call: usize) -> Option<(String, u32)> {
    let file: ElfFile64<'_> = ElfFile64::parse(&*module.file).ok()?;
    let section = |id: SectionId| {
        let bytes = file.section_by_name(id.name()).and_then(|section| section.data().ok());
        Ok::<_, gimli::Error>(EndianSlice::new(bytes.unwrap_or_default(), NativeEndian::default()))
    };
    let tables = addr2line::Context::from_dwarf(Dwarf::load(section).ok()?).ok()?;
    let mut frames = tables.find_frames(call as u64).skip_all_loads().ok()?;
    let mut in_library = None;
    while let Some(frame) = frames.next().ok()? {
        let Some((path, line)) = frame.location.and_then(|at| at.file.zip(at.line)) else {
            continue;
        };
        let name =
            path.rsplit_once(BUILD_FOLDER).map_or(path, |(_, rest)| rest.trim_start_matches('/'));
        if name.starts_with(LOOPS) {
            in_library.get_or_insert((name.to_owned(), line));
        } else if !name.starts_with("<anygpu") {
            return Some((name.to_owned(), line));
        }
    }
    in_library
}
