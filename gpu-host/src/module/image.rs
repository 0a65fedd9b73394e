//! Reads a compiled library's kernels and variables from its file, without running any of it.
//!
//! The records that it reads are written by the macros at the end of `launch.h`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use gpu_core::backend::KernelAttributes;
use gpu_core::compile::GRID_BARRIER_MARK;
use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64};
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind, SymbolIndex, SymbolKind,
};

use crate::run::{MAX_THREADS, abi};

/// What a library holds.
pub(crate) struct SharedObject {
    /// The name of the target that it was compiled for.
    pub(crate) target: String,
    /// The extensions that the processor must have, with spaces between them.
    pub(crate) needs: String,
    pub(crate) kernels: Vec<KernelEntry>,
    pub(crate) variables: Vec<VariableImage>,
    /// Where `anygpu_enter` lies. Like every address here, it counts from the library's base.
    pub(crate) entry: usize,
    pub(crate) prints: bool,
    /// The sections that hold data, and whether each is writable.
    pub(crate) sections: Vec<(Range<usize>, bool)>,
    pub(crate) thread_locals: Vec<ThreadLocal>,
    /// In an instrumented library: a function that gives the address of a thread-local variable,
    /// and that variable's offset.
    locator: Option<(usize, usize)>,
}

pub(crate) struct ThreadLocal {
    pub(crate) offset: usize,
    pub(crate) size: usize,
    /// Its name in the source, if it is shared memory.
    pub(crate) shared_name: Option<String>,
}

pub(crate) struct KernelEntry {
    pub(crate) name: String,
    pub(crate) address: usize,
    /// The bytes of each argument within a packed launch.
    pub(crate) arguments: Vec<Range<usize>>,
    pub(crate) attributes: KernelAttributes,
    /// How its threads run, for people to read.
    pub(crate) schedule: Option<String>,
    /// Whether a block could be waiting for an earlier one.
    pub(crate) may_wait: bool,
}

pub(crate) struct VariableImage {
    pub(crate) name: String,
    pub(crate) address: usize,
    pub(crate) size: usize,
    /// Where the file has its first value. It is empty if that is all zeros.
    pub(crate) initial: Range<usize>,
    pub(crate) writable: bool,
}

struct Reader<'a> {
    file: ElfFile64<'a>,
    by_name: HashMap<&'a str, SymbolIndex>,
    /// The thread-local variable that the code at each address refers to, by rising address.
    uses: Vec<(u64, SymbolIndex)>,
    /// What the loader puts into the pointer at each address.
    pointers: HashMap<u64, i64>,
    /// The names of the references that stand for dynamic shared memory.
    references: HashSet<String>,
}

impl SharedObject {
    /// Gives `None` if `bytes` is not a library from this back end's compiler.
    pub(crate) fn read(bytes: &[u8]) -> Option<Self> {
        let reader = Reader::new(bytes)?;
        let names = |kind: &'static str| {
            let reader = &reader;
            (0..).map_while(move |at| Some((at, reader.text(&format!("anygpu_{kind}_name_{at}"))?)))
        };
        let kernels = names("kernel").map(|(at, name)| reader.kernel(at, name));
        let variables = names("variable").map(|(at, name)| reader.variable(at, name));
        let is_output = |name: &str| name.contains("printf") || name.starts_with("put");
        Some(Self {
            target: reader.text("anygpu_target")?,
            needs: reader.text("anygpu_needs")?,
            kernels: kernels.collect::<Option<_>>()?,
            variables: variables.collect::<Option<_>>()?,
            entry: reader.symbol("anygpu_enter")?.address() as usize,
            prints: reader.file.dynamic_symbols().any(|import| import.name().is_ok_and(is_output)),
            sections: reader.file.sections().filter_map(|section| data_range(&section)).collect(),
            thread_locals: reader.thread_locals(),
            locator: reader.locator(),
        })
    }

    /// Where the calling thread has the library's thread-local variables, if it can tell.
    ///
    /// # Safety
    /// The library is open at `base`.
    pub(crate) unsafe fn thread_storage(&self, base: usize) -> abi::Range {
        let Some((function, offset)) = self.locator else { return abi::Range::default() };
        let function = std::ptr::with_exposed_provenance::<()>(base + function);
        // SAFETY: that is the type of `anygpu_locate_worker`.
        let locate =
            unsafe { std::mem::transmute::<*const (), extern "C" fn() -> usize>(function) };
        let ends = self.thread_locals.iter().map(|variable| variable.offset + variable.size);
        abi::Range { start: locate() - offset, size: ends.max().unwrap_or(0) }
    }
}

/// The name of the variable that a library has at `address`, and the offset in it.
pub(crate) fn variable_at(library: &[u8], address: usize) -> Option<(String, u64)> {
    let file: ElfFile64<'_> = ElfFile64::parse(library).ok()?;
    file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Data).find_map(|symbol| {
        let offset = (address as u64).checked_sub(symbol.address())?;
        let name = source_name(symbol.name().ok()?);
        (offset < symbol.size()).then(|| (name.to_owned(), offset))
    })
}

/// The addresses of a section that holds data, and whether it is writable.
fn data_range(section: &ElfSection64<'_, '_>) -> Option<(Range<usize>, bool)> {
    let writable = match section.kind() {
        SectionKind::Data | SectionKind::UninitializedData => true,
        SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => false,
        _ => return None,
    };
    let start = section.address() as usize;
    Some((start..start + section.size() as usize, writable))
}

/// The last name in a mangled one: `tile` in `_ZZ6kernelPfE4tile_0`.
fn source_name(mangled: &str) -> &str {
    let symbol = mangled.split('.').next().unwrap_or(mangled);
    let candidates = symbol.char_indices().rev().filter_map(|(at, _)| {
        let digits = symbol[at..].bytes().take_while(u8::is_ascii_digit).count();
        let (name, rest) =
            symbol[at + digits..].split_at_checked(symbol[at..at + digits].parse().ok()?)?;
        let ends = rest == "E" || rest.bytes().all(|byte| byte == b'_' || byte.is_ascii_digit());
        (ends && !name.is_empty()).then_some(name)
    });
    candidates.into_iter().next().filter(|_| symbol.starts_with("_Z")).unwrap_or(symbol)
}

impl<'a> Reader<'a> {
    /// Indexes the file once, so that reading takes no search for each kernel or variable.
    fn new(bytes: &'a [u8]) -> Option<Self> {
        let file = ElfFile64::parse(bytes).ok()?;
        let names = file.symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol.index())));
        let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
        let uses = code.flat_map(|section| section.relocations()).filter_map(|(at, relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else { return None };
            (file.symbol_by_index(index).ok()?.kind() == SymbolKind::Tls).then_some((at, index))
        });
        let mut uses = Vec::from_iter(uses);
        gpu_source::sort::by_key(&mut uses, |(at, _)| *at);
        let pointers = file.dynamic_relocations().into_iter().flatten();
        let mut reader = Self {
            by_name: names.collect(),
            uses,
            pointers: pointers.map(|(at, relocation)| (at, relocation.addend())).collect(),
            references: HashSet::new(),
            file,
        };
        let references = reader.text("anygpu_references").unwrap_or_default();
        reader.references = references.split(' ').map(str::to_owned).collect();
        Some(reader)
    }

    fn thread_locals(&self) -> Vec<ThreadLocal> {
        let is_gap = |name: &str| name.contains("anygpu_gap");
        let symbols = self.file.symbols().filter(|symbol| {
            symbol.kind() == SymbolKind::Tls
                && symbol.size() != 0
                && !symbol.name().is_ok_and(is_gap)
        });
        let variables = symbols.map(|symbol| ThreadLocal {
            offset: symbol.address() as usize,
            size: symbol.size() as usize,
            shared_name: self
                .is_shared(&symbol)
                .then(|| source_name(symbol.name().unwrap_or_default()).to_owned()),
        });
        variables.collect()
    }

    fn locator(&self) -> Option<(usize, usize)> {
        let function = self.symbol("anygpu_locate_worker")?;
        let names = self.by_name.keys().filter(|name| name.contains("11anygpu_hostL6workerE"));
        let variable = self.symbol(names.min()?)?;
        Some((function.address() as usize, variable.address() as usize))
    }

    fn symbol(&self, name: &str) -> Option<ElfSymbol64<'a, '_>> {
        self.file.symbol_by_index(*self.by_name.get(name)?).ok()
    }

    fn bytes(&self, name: &str) -> Option<&'a [u8]> {
        let symbol = self.symbol(name)?;
        let section = self.file.section_by_index(symbol.section_index()?).ok()?;
        // A record of zeros may take no room in the file.
        Some(section.data_range(symbol.address(), symbol.size()).ok()?.unwrap_or_default())
    }

    fn text(&self, name: &str) -> Option<String> {
        String::from_utf8(self.bytes(name)?.strip_suffix(&[0])?.to_vec()).ok()
    }

    fn kernel(&self, number: usize, name: String) -> Option<KernelEntry> {
        let layout = self.bytes(&format!("anygpu_kernel_layout_{number}"))?;
        let words = layout.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word) as usize);
        let words: Vec<_> = words.collect();
        let (count, pairs) = words.split_first().unwrap_or((&0, &[]));
        let pairs = pairs.as_chunks().0.iter().take(*count);
        let arguments = pairs.map(|&[offset, size]| offset..offset + size).collect();
        let code = self.symbol(&format!("anygpu_kernel_run_{number}"))?;
        let attributes = self.attributes(&code)?;
        let schedule = self.text(&format!("anygpu_kernel_schedule_{number}"));
        Some(KernelEntry {
            name,
            address: code.address() as usize,
            arguments,
            attributes,
            schedule,
            may_wait: self.symbol(&format!("anygpu_kernel_never_waits_{number}")).is_none(),
        })
    }

    /// A kernel is flattened into one function, so that function's relocations name the
    /// thread-local variables that it uses: its shared memory, and the markers of its launch bound
    /// and of the grid's barrier.
    fn attributes(&self, code: &ElfSymbol64<'a, '_>) -> Option<KernelAttributes> {
        let ends = [code.address(), code.address().checked_add(code.size())?];
        let [first, end] = ends.map(|end| self.uses.partition_point(|(at, _)| *at < end));
        let uses = self.uses[first..end].iter();
        let mut attributes = KernelAttributes::default();
        attributes.max_threads_per_block = MAX_THREADS;
        for index in uses.map(|(_, index)| index.0).collect::<HashSet<_>>() {
            let symbol = self.file.symbol_by_index(SymbolIndex(index)).ok()?;
            if symbol.name().is_ok_and(|name| name.contains("anygpu_launch_bound")) {
                attributes.max_threads_per_block = symbol.size().min(MAX_THREADS.into()) as u32;
            } else if symbol.name().is_ok_and(|name| name.contains(GRID_BARRIER_MARK)) {
                attributes.syncs_grid = true;
            } else if self.is_shared(&symbol) {
                attributes.static_shared_bytes += symbol.size() as usize;
            }
        }
        Some(attributes)
    }

    /// Whether a thread-local variable is static shared memory. The others are the runtime's own,
    /// the references that stand for dynamic shared memory, and those references' guards.
    fn is_shared(&self, symbol: &ElfSymbol64<'a, '_>) -> bool {
        let name = symbol.name().unwrap_or_default();
        let is_reference = symbol.size() == size_of::<usize>() as u64
            && self.references.contains(source_name(name));
        let is_guard = name.starts_with("_ZGV") || name == "__tls_guard";
        let is_runtime = name.contains("11anygpu_host") || name.contains("14anygpu_builtin");
        !(is_reference || is_guard || is_runtime || name.contains("anygpu_launch_bound"))
    }

    fn variable(&self, number: usize, name: String) -> Option<VariableImage> {
        let record = format!("anygpu_variable_{number}");
        let size = u64::from_ne_bytes(*self.bytes(&record)?.last_chunk()?);
        let pointer = self.symbol(&record)?.address();
        let address = u64::try_from(*self.pointers.get(&pointer)?).ok()?;
        let end = address.checked_add(size)?;
        let (section, writable) = self.file.sections().find_map(|section| {
            let (range, writable) = data_range(&section)?;
            let inside = range.start as u64 <= address && end <= range.end as u64;
            inside.then_some((section, writable))
        })?;
        let stored = section.data_range(address, size).ok()?.map_or(0, <[u8]>::len);
        let in_file = section.file_range().filter(|_| stored > 0);
        let start = in_file.map_or(0, |(start, _)| start + (address - section.address())) as usize;
        Some(VariableImage {
            name,
            address: address as usize,
            size: size as usize,
            initial: start..start + stored,
            writable,
        })
    }
}
