//! Lists the kernels and variables of a binary that somebody else compiled, without loading it.

mod container;
mod elf;
mod mangled;
mod ptx;

use gpu_source::{Layout, Shape};

pub(super) use self::elf::variable_bytes;
pub(super) use self::mangled::name as demangled_name;
use super::{Image, KernelImage, SymbolImage};
use crate::ErrorKind;
use crate::backend::{KernelUsage, Outcome, Status};

impl Image {
    /// Describes PTX, a cubin, a code object or a fat binary. A compressed one lists nothing, and
    /// its kernels are then known only by their names in the binary.
    ///
    /// # Errors
    /// [`InvalidArgument`](ErrorKind::InvalidArgument) if it is none of those, or is cut short.
    pub fn from_binary(bytes: &[u8]) -> Outcome<Image> {
        let listed = match container::members(bytes) {
            Some(members) => members.and_then(|members| list_all(&members)),
            None => list(bytes),
        };
        let Contents { kernels, symbols } = listed.map_err(|reason| {
            Status::new(ErrorKind::InvalidArgument, format!("cannot load this binary: {reason}"))
        })?;
        Ok(Image { binary: bytes.to_vec(), kernels, symbols, ..Image::default() })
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
        elf::list(bytes)
            .map_err(|reason| format!("the ELF file is damaged or cut short ({reason})"))
    } else {
        ptx::list(bytes)
    }
}

/// The members of a fat binary are one program for several targets, so any of them tells all.
fn list_all(members: &[&[u8]]) -> Result<Contents, String> {
    let listed: Vec<_> = members.iter().map(|member| list(member)).collect::<Result<_, _>>()?;
    Ok(listed.into_iter().max_by_key(|contents| contents.kernels.len()).unwrap_or_default())
}
