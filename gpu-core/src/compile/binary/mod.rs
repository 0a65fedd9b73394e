//! Reads a binary that somebody else compiled, without loading it: its format, whether it is whole,
//! and its kernels and variables.

mod container;
mod elf;
mod grid_barrier;
mod mangled;
mod ptx;
mod wait;

use gpu_source::{Layout, Shape};

pub use self::elf::require_whole_elf;
pub(super) use self::elf::variable_bytes;
pub use self::grid_barrier::{GRID_BARRIER_MARK, kernels_that_sync_grids};
pub(super) use self::mangled::name as demangled_name;
pub use self::wait::kernels_that_wait_first;
use super::program::invalid;
use super::{Image, KernelImage, SymbolImage};
use crate::backend::{KernelUsage, Outcome, Status};

const UNKNOWN_FORMAT: &str = "it is not PTX, a cubin, a code object or a fat binary";

/// The kinds of binary that drivers load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A cubin, an AMD code object or a shared library.
    Elf,
    /// NVIDIA's intermediate code, as text.
    Ptx,
    /// nvcc's container.
    Fatbin,
    /// clang's container, which may be compressed as a whole.
    OffloadBundle,
}

impl Format {
    /// Checks that a binary is whole, since a driver is given no length, and has one of `formats`.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if not.
    pub fn require(bytes: &[u8], formats: &[Self]) -> Outcome<()> {
        match open(bytes).map_err(refusal)?.0 {
            format if formats.contains(&format) => Ok(()),
            format => Err(refusal(format!("it is {format:?}, and this device takes {formats:?}"))),
        }
    }
}

impl Image {
    /// Describes PTX, a cubin, a code object or a fat binary. A compressed one lists nothing, and
    /// its kernels are then known only by their names in the binary.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if it is none of those, or is cut short.
    pub fn from_binary(bytes: &[u8]) -> Outcome<Image> {
        let listed = open(bytes).and_then(|(_, members)| list_all(&members));
        let Contents { kernels, symbols } = listed.map_err(refusal)?;
        Ok(Image {
            binary: crate::host_memory::copy_of(bytes)?,
            kernels,
            symbols,
            ..Image::default()
        })
    }
}

fn refusal(reason: String) -> Status {
    invalid(format!("cannot load this binary: {reason}"))
}

/// The format of a whole binary, and the ELF files and PTX in it that are not compressed.
fn open(bytes: &[u8]) -> Result<(Format, Vec<&[u8]>), String> {
    if let Some((format, members)) = container::members(bytes) {
        Ok((format, members.ok_or("the fat binary is damaged or truncated")?))
    } else if bytes.starts_with(&object::elf::ELFMAG) {
        require_whole_elf(bytes).map(|()| (Format::Elf, vec![bytes]))
    } else if ptx::text(bytes).contains(".version") {
        Ok((Format::Ptx, vec![bytes]))
    } else {
        Err(UNKNOWN_FORMAT.to_owned())
    }
}

/// What one binary holds.
#[derive(Debug, Default)]
struct Contents {
    kernels: Vec<KernelImage>,
    symbols: Vec<SymbolImage>,
}

impl Contents {
    /// Adds a kernel, with the size of each parameter if the format tells that.
    fn add_kernel(&mut self, lowered: &str, sizes: Option<&[usize]>) {
        let (instrumented, params) = mangled::params(lowered, sizes);
        self.kernels.push(KernelImage {
            name: mangled::name(lowered),
            lowered: lowered.to_owned(),
            instrumented,
            params,
            usage: KernelUsage::default(),
        });
    }

    fn add_symbol(&mut self, lowered: &str, size: usize, is_constant: bool) {
        // Compilers keep string literals and their own bookkeeping under such names.
        let name = mangled::name(lowered);
        if !name.starts_with(['$', '.']) && !name.starts_with("__") {
            self.symbols.push(SymbolImage {
                name,
                lowered: lowered.to_owned(),
                is_constant,
                layout: Some(only_size(size)),
            });
        }
    }
}

fn only_size(size: usize) -> Layout {
    Layout::new(format!("{size} bytes"), size, 1, Shape::Opaque)
}

fn list(bytes: &[u8]) -> Result<Contents, String> {
    if bytes.starts_with(&object::elf::ELFMAG) {
        require_whole_elf(bytes)?;
        elf::list(bytes).map_err(elf::damaged)
    } else {
        ptx::list(bytes)
    }
}

/// The members of a fat binary are one program for several targets, so any of them tells all.
fn list_all(members: &[&[u8]]) -> Result<Contents, String> {
    let listed: Vec<_> = members.iter().map(|member| list(member)).collect::<Result<_, _>>()?;
    Ok(listed.into_iter().max_by_key(|contents| contents.kernels.len()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binary_is_taken_only_whole_and_in_a_format_of_the_device() {
        let sizes = |sizes: &[u64]| sizes.iter().flat_map(|size| size.to_le_bytes()).collect();
        let member = [vec![2, 0, 1, 1, 24, 0, 0, 0], sizes(&[4, 0]), b"code".to_vec()].concat();
        let fatbin = [b"\x50\xed\x55\xba\x01\0\x10\0".to_vec(), sizes(&[28]), member];
        let bundle =
            [b"__CLANG_OFFLOAD_BUNDLE__".to_vec(), sizes(&[1, 60, 4, 4]), b"namecode".to_vec()];
        for (whole, format) in [
            (fatbin.concat(), Format::Fatbin),
            (bundle.concat(), Format::OffloadBundle),
            (b"CCOB\x02\0\x01\0\x10\0\0\0code".to_vec(), Format::OffloadBundle),
            (b"// comment\n.version".to_vec(), Format::Ptx),
        ] {
            Format::require(&whole, &[format]).unwrap();
            assert!(Format::require(&whole, &[Format::Elf]).is_err(), "{format:?}");
            for length in 0..whole.len() {
                assert!(Format::require(&whole[..length], &[format]).is_err(), "{length}");
            }
        }
        assert!(Format::require(b"\0.version", &[Format::Ptx]).is_err());
    }

    #[test]
    fn an_elf_file_is_taken_only_whole() {
        let whole = std::fs::read(std::env::current_exe().unwrap()).unwrap();
        require_whole_elf(&whole[..]).unwrap();
        for length in [0, 3, 63, 64, 4096, whole.len() / 2, whole.len() - 1] {
            assert!(require_whole_elf(&whole[..length]).unwrap_err().contains("truncated"));
        }
    }
}
