//! Which axes of a launch a kernel takes its place from, as far as its text shows.
//!
//! Each claim holds only on clear evidence, since a wrong one would refuse a sound launch.

mod definitions;

use std::collections::{HashMap, HashSet};

use definitions::{Definition, Definitions, Kind, Word, definitions};
use gpu_source::language::may_hide_words;

use super::Program;

/// Words through which a kernel can learn its place on every axis.
const OPAQUE_WORDS: [&str; 7] =
    ["asm", "__asm", "__asm__", "cooperative_groups", "cub", "hipcub", "lane"];
/// How the names start that HIP has for the parts of its indices.
const HIP_INDICES: [&str; 2] = ["hipThreadIdx_", "hipBlockIdx_"];

/// What one kernel does with each axis.
#[derive(Clone, Debug, Default)]
pub(crate) struct AxisUse {
    /// Where it takes an item from the axis, and so covers only the first if the launch lacks that.
    pub needs: [Option<IndexRead>; 3],
    /// Whether it reads x but cannot learn its place on this axis, whose threads all do the same.
    pub ignores: [bool; 3],
}

#[derive(Clone, Debug)]
pub(crate) struct IndexRead {
    /// Such as `blockIdx.y`.
    pub spelling: String,
    pub line: Option<(String, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Builtin {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
    /// `gpu::index()` and its kin.
    Index,
    /// `gpu::stride()` and its kin.
    Stride,
}

/// A built-in value and its axis. With no axis, the whole of it is passed on.
type Read = (Builtin, Option<usize>);

/// `step`, for `flow::step<float, 2>`.
pub(crate) fn bare_name(kernel: &str) -> &str {
    let name = kernel.split('<').next().unwrap_or(kernel);
    name.rsplit("::").next().unwrap_or(name).trim()
}

impl Program {
    /// By [`bare_name`], for each kernel that has one definition.
    pub(crate) fn axis_uses(&self) -> HashMap<String, AxisUse> {
        let text = format!("{}{}", self.defines, self.source.text());
        axis_uses(&text, !self.options.flags.is_empty() || may_hide_words(&text))
    }
}

fn axis_uses(text: &str, is_partly_hidden: bool) -> HashMap<String, AxisUse> {
    let definitions = definitions(text).unwrap_or_default();
    // A constructor or an operator is called with no name, so any helper may be any kernel's.
    let helpers = definitions.values().flatten().filter(|it| it.kind != Kind::Kernel);
    let in_helpers: HashSet<_> = helpers.flat_map(|it| reads(&it.words)).collect();
    let kernels = definitions.iter().filter_map(|(name, all)| match &all[..] {
        [kernel] if kernel.kind == Kind::Kernel => Some((name, kernel)),
        _ => None,
    });
    let describe = |(name, kernel): (&&str, &Definition<'_>)| {
        let all: HashSet<_> = reads(&kernel.words).chain(in_helpers.iter().copied()).collect();
        let may_read = |axis| {
            let mut indices = [Builtin::ThreadIdx, Builtin::BlockIdx, Builtin::Index].into_iter();
            indices.any(|it| all.contains(&(it, Some(axis))) || all.contains(&(it, None)))
        };
        let reads_x = reads(&kernel.words).any(|(_, axis)| axis == Some(0));
        let ignores = [0, 1, 2].map(|axis| !is_partly_hidden && reads_x && !may_read(axis));
        ((*name).to_owned(), AxisUse { needs: needs(kernel, &definitions), ignores })
    };
    kernels.map(describe).collect()
}

fn reads(words: &[Word<'_>]) -> impl Iterator<Item = Read> {
    (0..words.len()).filter_map(|index| read_at(&words[index..]))
}

/// The read that `words` start with.
fn read_at(words: &[Word<'_>]) -> Option<Read> {
    let text = |index: usize| words.get(index).map_or("", |word| word.text);
    let member =
        || (text(1) == ".").then(|| ["x", "y", "z"].iter().position(|it| *it == text(2)))?;
    let call = |builtin, axis| (text(1) == "(" && text(2) == ")").then_some((builtin, Some(axis)));
    match text(0) {
        "threadIdx" => Some((Builtin::ThreadIdx, member())),
        "blockIdx" => Some((Builtin::BlockIdx, member())),
        "blockDim" => Some((Builtin::BlockDim, member())),
        "gridDim" => Some((Builtin::GridDim, member())),
        "index" => call(Builtin::Index, 0),
        "index_y" => call(Builtin::Index, 1),
        "index_z" => call(Builtin::Index, 2),
        "stride_y" => call(Builtin::Stride, 1),
        "stride_z" => call(Builtin::Stride, 2),
        word => {
            let is_hip = HIP_INDICES.iter().any(|start| word.starts_with(start));
            (is_hip || OPAQUE_WORDS.contains(&word)).then_some((Builtin::ThreadIdx, None))
        }
    }
}

fn needs(kernel: &Definition<'_>, definitions: &Definitions<'_>) -> [Option<IndexRead>; 3] {
    let (mut bodies, mut followed, mut next) = (vec![kernel], HashSet::new(), 0);
    let mut clauses = Vec::new();
    while let Some(body) = bodies.get(next) {
        next += 1;
        for clause in unconditional_clauses(&body.words) {
            for (at, &Word { text: name, .. }) in clause.iter().enumerate() {
                // A variable may have a function's name.
                let is_called = clause.get(at + 1).is_some_and(|next| next.text == "(");
                if let Some([helper]) = definitions.get(name).map(Vec::as_slice)
                    && (helper.kind == Kind::Macro || (helper.kind == Kind::Function && is_called))
                    && followed.insert(name)
                {
                    bodies.push(helper);
                }
            }
            clauses.push(clause);
        }
    }
    let anywhere: HashSet<_> = bodies.iter().flat_map(|body| reads(&body.words)).collect();
    let need = |axis| clauses.iter().find_map(|clause| index_read(clause, axis, &anywhere));
    [None, need(1), need(2)]
}

/// A read in `clause` that picks an item on `axis`, in a kernel that makes the reads `anywhere`.
fn index_read(clause: &[Word<'_>], axis: usize, anywhere: &HashSet<Read>) -> Option<IndexRead> {
    // A kernel that knows an axis's extent can loop over it, and one that multiplies by the extent
    // of another folds the two into one number. Either works with any shape.
    let adapts = |extent| {
        anywhere.contains(&(extent, Some(axis)))
            || anywhere.contains(&(extent, None))
            || reads(clause).any(|(builtin, _)| builtin == extent)
    };
    let folds = (0..axis).any(|lower| anywhere.contains(&(Builtin::GridDim, Some(lower))));
    let loops = folds || adapts(Builtin::GridDim) || adapts(Builtin::Stride);
    (0..clause.len()).find_map(|index| {
        let (builtin, _) = read_at(&clause[index..]).filter(|read| read.1 == Some(axis))?;
        let picks = match builtin {
            Builtin::ThreadIdx => !loops && !adapts(Builtin::BlockDim),
            Builtin::BlockIdx | Builtin::Index => !loops,
            _ => false,
        };
        // A comparison with a constant only elects a thread.
        let is_test = |word: &Word<'_>| matches!(word.text, "==" | "!=" | "!" | "|");
        let mut neighbours = clause[..index].last().into_iter().chain(clause.get(index + 3));
        let Word { file, line, .. } = &clause[index];
        (picks && !neighbours.any(is_test)).then(|| IndexRead {
            spelling: clause[index..][..3].iter().map(|word| word.text).collect(),
            line: file.as_ref().map(|file| (file.to_string(), *line)),
        })
    })
}

/// The runs of words between semicolons, braces and commas outside brackets, less those that depend
/// on a condition. A bounds check such as `if (i < n)` does not count as one.
fn unconditional_clauses<'w, 'a>(words: &'w [Word<'a>]) -> Vec<&'w [Word<'a>]> {
    let (mut clauses, mut start, mut index) = (Vec::new(), 0, 0);
    let (mut is_conditional, mut depth) = (false, 0);
    while let Some(word) = words.get(index) {
        let rest = &words[index + 1..];
        let skipped = match word.text {
            "if" | "switch" => {
                let heading = extent(rest, ")");
                let has = |text| rest[..heading].iter().any(|word| word.text == text);
                let is_bounds_check = has("<") && !has("constexpr");
                (!is_bounds_check).then(|| heading + extent(&rest[heading..], ";}"))
            }
            "else" | "printf" => Some(extent(rest, ";}")),
            "?" => Some(extent(rest, ";,")),
            "," if depth > 0 => None,
            ";" | "," | "{" | "}" => Some(0),
            _ => None,
        };
        depth += i32::from(word.text == "(") - i32::from(word.text == ")");
        is_conditional |= word.is_conditional;
        if let Some(skipped) = skipped {
            clauses.extend((!is_conditional).then_some(&words[start..index]));
            index += skipped;
            (start, is_conditional, depth) = (index + 1, false, 0);
        }
        index += 1;
    }
    clauses.extend((!is_conditional).then_some(&words[start..]));
    clauses
}

/// The number of words up to and with the first of `endings` that leaves no bracket open.
fn extent(words: &[Word<'_>], endings: &str) -> usize {
    let mut depth = 0;
    let ends = |word: &Word<'_>| {
        match word.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        depth < 0 || (depth == 0 && endings.contains(word.text))
    };
    words.iter().position(ends).map_or(words.len(), |last| last + 1)
}
