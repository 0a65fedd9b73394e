//! Commands that are kept to be queued later, each with a copy of its arguments. A capture, a batch
//! and a device loop all keep theirs in this form.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

use super::{Step, Watch};
use crate::backend::{DevicePtr, KernelHandle, ModuleHandle, Outcome, PitchedCopy};
use crate::error::Site;
use crate::host_memory;

/// Each argument starts a new one of these, so it is aligned as a back end may expect.
type Word = MaybeUninit<u128>;

/// Work that the back end does with no kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transfer {
    Copy(PitchedCopy),
    Fill(Fill),
}

/// Sets `count` units to `value`. A unit is 1 byte, or 4 aligned bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fill {
    pub dst: DevicePtr,
    pub value: u32,
    pub unit: usize,
    pub count: usize,
    /// Whether it gives a new buffer its first contents, which safe code takes for granted.
    pub initialises: bool,
}

impl Fill {
    pub fn new(dst: DevicePtr, value: u32, unit: usize, count: usize) -> Self {
        Self { dst, value, unit, count, initialises: false }
    }
}

/// A kernel in a loaded binary.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LoadedKernel {
    pub name: &'static str,
    pub handle: KernelHandle,
    pub module: ModuleHandle,
    /// Whether it takes the hidden first argument.
    pub instrumented: bool,
    /// Whether its machine code waits for the kernel before it, ahead of any use of memory.
    pub waits_first: bool,
}

/// The size of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LaunchSize {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    /// Whether all its blocks have to be resident at once. No graph holds such a launch.
    pub is_cooperative: bool,
}

impl LaunchSize {
    #[inline]
    pub fn threads(&self) -> u64 {
        let axes = self.grid.iter().chain(&self.block);
        axes.fold(1, |threads, axis| threads.saturating_mul(u64::from(*axis)))
    }
}

#[derive(Clone)]
pub(crate) struct LaunchNode {
    pub kernel: LoadedKernel,
    pub size: LaunchSize,
    /// How many launches come before it in its sequence.
    pub number: usize,
    /// Its part of `Sequence::starts`.
    arguments: Range<usize>,
    words: Range<usize>,
}

#[derive(Clone)]
pub(crate) enum Node {
    Launch(LaunchNode),
    Transfer(Transfer),
}

/// How a command differs from the one in its place in another sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Difference {
    None,
    Arguments,
    /// The size of a launch, or anything about a transfer.
    More,
}

#[derive(Default)]
pub(crate) struct Sequence {
    /// Each with the call that asked for it.
    nodes: Vec<(Site, Node)>,
    launches: usize,
    /// Where in `words` each argument starts.
    starts: Vec<usize>,
    words: Vec<Word>,
    /// By index, the launches of a capture whose memory is checked. No batch holds such a launch.
    pub watches: HashMap<usize, Arc<Watch>>,
}

fn reserve<T>(list: &mut Vec<T>, more: usize) -> Outcome<()> {
    list.try_reserve(more).map_err(|_| host_memory::shortage::<T>(2 * list.len() + more))
}

impl Sequence {
    #[inline]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    #[inline]
    pub fn node(&self, index: usize) -> &Node {
        &self.nodes[index].1
    }

    pub fn site(&self, index: usize) -> Site {
        self.nodes[index].0
    }

    pub fn launch(&self, index: usize) -> Option<&LaunchNode> {
        crate::steps::count(1);
        match self.node(index) {
            Node::Launch(launch) => Some(launch),
            Node::Transfer(_) => None,
        }
    }

    /// How blame and traces name the command at `index`, if it is a launch.
    pub fn step(&self, index: usize) -> Option<Step> {
        let LaunchNode { kernel, size, .. } = self.launch(index)?;
        Some(Step {
            name: kernel.name,
            location: self.site(index).location,
            shape: Some((size.grid, size.block)),
            announces: kernel.instrumented,
        })
    }

    pub fn steps(&self) -> Outcome<Vec<Step>> {
        host_memory::collect(self.launches, self.each_step())
    }

    pub fn each_step(&self) -> impl Iterator<Item = Step> {
        (0..self.len()).filter_map(|index| self.step(index))
    }

    pub fn has_transfers(&self) -> bool {
        self.launches < self.len()
    }

    pub fn uses(&self, module: ModuleHandle) -> bool {
        (0..self.len()).filter_map(|index| self.launch(index)).any(|it| it.kernel.module == module)
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.starts.clear();
        self.words.clear();
        self.launches = 0;
    }

    /// Becomes a copy of `other`. It allocates only if that is longer.
    pub fn copy_from(&mut self, other: &Self) -> Outcome<()> {
        fn copy<T: Clone>(to: &mut Vec<T>, from: &Vec<T>) -> Outcome<()> {
            reserve(to, from.len().saturating_sub(to.len())).map(|()| to.clone_from(from))
        }
        self.launches = other.launches;
        copy(&mut self.nodes, &other.nodes)?;
        copy(&mut self.starts, &other.starts)?;
        copy(&mut self.words, &other.words)
    }

    /// Makes sure that so many commands, and arguments of these sizes, can be added.
    #[inline]
    pub fn reserve(
        &mut self,
        nodes: usize,
        sizes: impl ExactSizeIterator<Item = usize>,
    ) -> Outcome<()> {
        reserve(&mut self.nodes, nodes)?;
        reserve(&mut self.starts, sizes.len())?;
        reserve(&mut self.words, sizes.map(|size| size.div_ceil(size_of::<Word>())).sum())
    }

    pub fn push_transfer(&mut self, site: Site, transfer: Transfer) {
        self.nodes.push((site, Node::Transfer(transfer)));
    }

    #[inline]
    pub fn push_launch<'a>(
        &mut self,
        site: Site,
        kernel: LoadedKernel,
        size: LaunchSize,
        values: impl Iterator<Item = &'a [MaybeUninit<u8>]>,
    ) {
        let (first_argument, first_word) = (self.starts.len(), self.words.len());
        for value in values {
            let start = self.words.len();
            self.starts.push(start);
            self.words.resize(start + value.len().div_ceil(size_of::<Word>()), Word::zeroed());
            self.store(start, value);
        }
        let (arguments, words) = (first_argument..self.starts.len(), first_word..self.words.len());
        let launch = LaunchNode { kernel, size, number: self.launches, arguments, words };
        self.nodes.push((site, Node::Launch(launch)));
        self.launches += 1;
    }

    /// Replaces an argument of the launch at `index` by a value of the same size.
    pub fn set_argument(&mut self, index: usize, place: usize, value: &[MaybeUninit<u8>]) {
        if let Some(launch) = self.launch(index) {
            self.store(self.starts[launch.arguments.clone()][place], value);
        }
    }

    #[inline]
    fn store(&mut self, start: usize, value: &[MaybeUninit<u8>]) {
        let room = &mut self.words[start..][..value.len().div_ceil(size_of::<Word>())];
        // SAFETY: the words hold at least as many bytes, and may be uninitialised.
        unsafe { value.as_ptr().copy_to_nonoverlapping(room.as_mut_ptr().cast(), value.len()) };
    }

    /// The address of each argument of `launch`, which is one of this sequence's.
    #[inline]
    pub fn arguments(&self, launch: &LaunchNode) -> impl ExactSizeIterator<Item = *const u8> {
        let starts = self.starts[launch.arguments.clone()].iter();
        starts.map(|start| self.words[*start..].as_ptr().cast())
    }

    /// Whether both have the same kernels from the same lines, and transfers in the same places.
    pub fn has_the_form_of(&self, other: &Self) -> bool {
        let is_alike = |((site, node), (other_site, other)): (&(Site, Node), &(Site, Node))| {
            std::ptr::eq(site.location, other_site.location)
                && match (node, other) {
                    (Node::Launch(a), Node::Launch(b)) => {
                        a.kernel.handle == b.kernel.handle && a.words == b.words
                    }
                    (Node::Transfer(a), Node::Transfer(b)) => {
                        std::mem::discriminant(a) == std::mem::discriminant(b)
                    }
                    _ => false,
                }
        };
        self.len() == other.len() && self.nodes.iter().zip(&other.nodes).all(is_alike)
    }

    /// Compares the commands at `index`. Padding in an argument may count as a difference.
    pub fn difference(&self, other: &Self, index: usize) -> Difference {
        match (self.node(index), other.node(index)) {
            (Node::Launch(a), Node::Launch(b)) if a.size == b.size && a.words == b.words => {
                let (a, b) = (&self.words[a.words.clone()], &other.words[b.words.clone()]);
                // SAFETY: both are that long. C, unlike Rust, may look at the bytes of padding.
                match unsafe { libc::memcmp(a.as_ptr().cast(), b.as_ptr().cast(), size_of_val(a)) }
                {
                    0 => Difference::None,
                    _ => Difference::Arguments,
                }
            }
            (Node::Transfer(a), Node::Transfer(b)) if a == b => Difference::None,
            _ => Difference::More,
        }
    }

    /// Stands for the form of the command at `index`, and for its size within a factor of four.
    #[inline]
    pub fn key(&self, index: usize) -> u64 {
        let (site, node) = &self.nodes[index];
        match node {
            Node::Launch(launch) => launch_key(*site, &launch.kernel, &launch.size),
            Node::Transfer(_) => transfer_key(*site),
        }
    }
}

/// Adds a word to a hash. Equal hashes are only a hint, so speed matters more than strength.
#[inline]
pub(crate) fn mix(hash: u64, word: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    (hash.rotate_left(23) ^ word).wrapping_mul(GOLDEN_RATIO)
}

#[inline]
pub(crate) fn launch_key(site: Site, kernel: &LoadedKernel, size: &LaunchSize) -> u64 {
    let magnitude = u64::from(size.threads().max(1).ilog2() / 2);
    mix(mix(transfer_key(site), kernel.handle.as_raw::<()>().addr() as u64), magnitude)
}

#[inline]
pub(crate) fn transfer_key(site: Site) -> u64 {
    mix(0, std::ptr::from_ref(site.location).addr() as u64)
}
