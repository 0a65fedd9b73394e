//! Reads the descriptions of types that `describe.h` has the compiler put into a binary.

use crate::{Field, Layout, Shape};

/// The values of `gpu::describe::Tag`.
mod tag {
    pub const END: u64 = 0;
    pub const UNKNOWN: u64 = 1;
    pub const ABSENT: u64 = 2;
    pub const HIDDEN: u64 = 3;
    pub const BOOLEAN: u64 = 4;
    pub const CHARACTER: u64 = 5;
    pub const SIGNED: u64 = 6;
    pub const UNSIGNED: u64 = 7;
    pub const FLOATING: u64 = 8;
    pub const POINTER: u64 = 9;
    pub const SPAN: u64 = 10;
    pub const ARRAY: u64 = 11;
    pub const ENUMERATION: u64 = 12;
    pub const RECORD: u64 = 13;
    pub const MEMBER: u64 = 14;
    pub const GRID: u64 = 15;
}

/// Types nested deeper than this are not read, which bounds the stack.
const DEEPEST_TYPE: usize = 100;

/// A kernel's parameters, as the compiler sees them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelType {
    /// Whether the hidden parameter comes first.
    pub instrumented: bool,
    /// The others.
    pub params: Vec<Layout>,
}

/// A variable's type, as the compiler sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableType {
    /// Whether it is declared `const`.
    pub is_const: bool,
    /// `None` if the type is incomplete.
    pub layout: Option<Layout>,
}

/// A cursor over descriptions. Its methods give `None` for words that make no sense, and
/// `Some(None)` for a thing that is absent or unknown.
pub(super) struct Descriptions<'a> {
    pub bytes: &'a [u8],
    /// The names that members are numbered by.
    pub member_names: &'a [String],
}

impl Descriptions<'_> {
    pub fn kernel(&mut self) -> Option<Option<KernelType>> {
        let is_absent = self.eat(tag::ABSENT);
        let instrumented = self.eat(tag::HIDDEN);
        let mut params = Vec::new();
        while !self.eat(tag::END) {
            params.push(self.layout(0)??);
        }
        Some((!is_absent).then_some(KernelType { instrumented, params }))
    }

    pub fn variable(&mut self) -> Option<Option<VariableType>> {
        let is_const = self.word()? != 0;
        if self.eat(tag::ABSENT) {
            return Some(None);
        }
        Some(Some(VariableType { is_const, layout: self.layout(0)? }))
    }

    fn word(&mut self) -> Option<u64> {
        let (word, rest) = self.bytes.split_first_chunk()?;
        self.bytes = rest;
        Some(u64::from_le_bytes(*word))
    }

    /// The tag and the two numbers of a `gpu::describe::Packed`.
    fn packed(&mut self) -> Option<(u64, usize, usize)> {
        let word = self.word()?;
        Some((word & 0xff, usize::from((word >> 8) as u16), (word >> 24).try_into().ok()?))
    }

    fn eat(&mut self, tag: u64) -> bool {
        let rest = self.bytes.strip_prefix(&tag.to_le_bytes());
        self.bytes = rest.unwrap_or(self.bytes);
        rest.is_some()
    }

    /// The name in a text such as `= Pair<int, 2>]`.
    fn name(&mut self) -> Option<String> {
        let mut bytes = Vec::new();
        while !self.eat(0) {
            bytes.extend(self.word()?.to_le_bytes());
        }
        let text = String::from_utf8_lossy(&bytes);
        let name = text.trim_end_matches('\0').trim_start_matches(['=', ' ']);
        Some(name.strip_suffix(']').map_or_else(|| format!("{name}..."), str::to_owned))
    }

    fn layout(&mut self, depth: usize) -> Option<Option<Layout>> {
        if self.eat(tag::UNKNOWN) {
            return Some(None);
        }
        let (tag, align, size) = self.packed()?;
        let depth = Some(depth + 1).filter(|&depth| depth <= DEEPEST_TYPE)?;
        let (name, shape) = match tag {
            tag::BOOLEAN => ("bool".to_owned(), Shape::Bool),
            tag::CHARACTER => ("char".to_owned(), Shape::Signed),
            tag::SIGNED if size == 1 => ("signed char".to_owned(), Shape::Signed),
            tag::SIGNED => (integer_name(size).to_owned(), Shape::Signed),
            tag::UNSIGNED => (format!("unsigned {}", integer_name(size)), Shape::Unsigned),
            tag::FLOATING if size == size_of::<f32>() => ("float".to_owned(), Shape::Float),
            tag::FLOATING => ("double".to_owned(), Shape::Float),
            tag::POINTER | tag::SPAN => self.indirect(tag, depth)?,
            tag::GRID => return self.grid(size, align, depth).map(Some),
            tag::ARRAY => {
                let item = self.layout(depth)??;
                let (base, extents) = item.name.split_at(extents_start(&item));
                let name = format!("{base}[{}]{extents}", size.checked_div(item.size)?);
                (name, Shape::Array(Box::new(item)))
            }
            tag::ENUMERATION => (format!("enum {}", self.name()?), self.layout(depth)??.shape),
            tag::RECORD => {
                let (name, fields) = (self.name()?, self.fields(depth)?);
                match built_in_number(&name) {
                    Some((name, shape)) => (name.to_owned(), shape),
                    None => (name, record(fields)),
                }
            }
            _ => return None,
        };
        Some(Some(Layout::new(name, size, align, shape)))
    }

    fn indirect(&mut self, tag: u64, depth: usize) -> Option<(String, Shape)> {
        let mutable = self.word()? == 0;
        let item = self.layout(depth)?.map(Box::new);
        let name = item.as_ref().map_or("void", |item| &item.name);
        let name = match (mutable, name.ends_with('*')) {
            (true, _) => name.to_owned(),
            (false, false) => format!("const {name}"),
            (false, true) => format!("{name} const"),
        };
        Some(match (tag, item) {
            (tag::POINTER, item) => (format!("{name}*"), Shape::Pointer { item, mutable }),
            (_, Some(item)) => (format!("gpu::Span<{name}>"), Shape::Span { item, mutable }),
            (_, None) => (format!("gpu::Span<{name}>"), Shape::Opaque),
        })
    }

    fn grid(&mut self, size: usize, align: usize, depth: usize) -> Option<Layout> {
        // After its address, a grid has an extent and a stride for each axis.
        let axes = (size / size_of::<u64>()).checked_sub(1)? / 2;
        let (pointer, shape) = self.indirect(tag::POINTER, depth)?;
        let name = format!("gpu::Grid<{}, {axes}>", pointer.strip_suffix('*')?);
        Some(match shape {
            Shape::Pointer { item: Some(item), mutable } => {
                Layout::grid(name, *item, axes, mutable)
            }
            _ => Layout::new(name, size, align, Shape::Opaque),
        })
    }

    fn fields(&mut self, depth: usize) -> Option<Vec<Field>> {
        let mut fields = Vec::new();
        while !self.eat(tag::END) {
            let (_, number, offset) = self.packed().filter(|word| word.0 == tag::MEMBER)?;
            let name = self.member_names.get(number)?;
            fields.extend(self.layout(depth)?.map(|layout| Field::new(name, offset, layout)));
        }
        Some(fields)
    }
}

fn integer_name(size: usize) -> &'static str {
    match size {
        1 => "char",
        2 => "short",
        4 => "int",
        _ => "long",
    }
}

/// Where the `[..]` of an array's name start, or else its end.
fn extents_start(layout: &Layout) -> usize {
    match &layout.shape {
        Shape::Array(item) => extents_start(item),
        _ => layout.name.len(),
    }
}

/// The numbers that only some compilers have, or have as structs, are told by their names: the
/// compilers' own, the toolkits', and those in anygpu's headers.
fn built_in_number(name: &str) -> Option<(&'static str, Shape)> {
    const HALF: Option<(&str, Shape)> = Some(("half", Shape::Float));
    const BRAIN: Option<(&str, Shape)> = Some(("bfloat16", Shape::BrainFloat));
    match name {
        "__half" | "_Float16" | "__fp16" => HALF,
        "gpu::narrow::Float<gpu::narrow::Binary16>" => HALF,
        "__bf16" | "__nv_bfloat16" | "__hip_bfloat16" => BRAIN,
        "gpu::narrow::Float<gpu::narrow::Brain16>" => BRAIN,
        "__int128" | "__int128_t" | "**128-BIT SIGNED INTEGER**" => {
            Some(("__int128", Shape::Signed))
        }
        "unsigned __int128"
        | "__int128 unsigned"
        | "__uint128_t"
        | "**128-BIT UNSIGNED INTEGER**" => Some(("unsigned __int128", Shape::Unsigned)),
        _ => None,
    }
}

/// Members that overlap are in a union, where nothing says which one the kernel reads.
fn record(mut fields: Vec<Field>) -> Shape {
    crate::sort::by_key(&mut fields, |field| field.offset);
    let overlaps = |pair: &[Field]| pair[1].offset - pair[0].offset < pair[0].layout.size;
    if fields.is_empty() || fields.windows(2).any(overlaps) {
        Shape::Opaque
    } else {
        Shape::Struct(fields)
    }
}
