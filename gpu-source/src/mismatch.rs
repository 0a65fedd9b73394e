//! Decides whether a Rust value may stand for a C++ type, and says why not.
//!
//! Every scalar that C++ is known to read must be, in Rust, the same scalar at the same offset. How
//! the scalars are grouped does not matter, and Rust may name what is padding in C++.

use crate::{Field, Layout, Shape};

/// Why a value of the Rust type cannot stand for the C++ type; `None` if it can.
pub fn mismatch(rust: &Layout, cpp: &Layout) -> Option<String> {
    let types = format!("`{}` cannot stand for `{}`", rust.name, cpp.name);
    if is_scalar(rust) && is_scalar(cpp) {
        return (!same_scalar(rust, cpp)).then_some(types);
    }
    compare(rust, cpp).err().map(|reason| format!("{types}: {reason}"))
}

/// `Err` holds the first difference, in words.
type Verdict = Result<(), String>;

fn compare(rust: &Layout, cpp: &Layout) -> Verdict {
    let sizes_differ = format!("Rust's has {} bytes and C++'s {}", rust.size, cpp.size);
    // A field at fault says more than the size does, so the fields come first.
    let parts = compare_part(Part { layout: rust, offset: 0 }, cpp, "");
    if rust.size != cpp.size {
        return Err(match parts {
            Err(reason) if has_fields(cpp) => format!("{sizes_differ}; {reason}"),
            Err(reason) if is_indirect(rust) || is_indirect(cpp) => reason,
            _ => sizes_differ,
        });
    }
    parts?;
    let only_size_is_known = cpp.shape == Shape::Opaque && cpp.align == 1;
    // Vendors disagree above 16 bytes (`double4` is aligned to 16 or to 32), and there it does not
    // matter: arguments are copied, and a buffer's items lie at multiples of their size.
    // For the same reasons a complex number may stand for a pair that is aligned to its size.
    let is_aligned_pair = cpp.align == cpp.size && rust.is_complex();
    if rust.align.min(16) != cpp.align.min(16) && !only_size_is_known && !is_aligned_pair {
        return Err(format!(
            "Rust's is aligned to {} bytes and C++'s to {}",
            rust.align, cpp.align
        ));
    }
    Ok(())
}

/// The bytes of a Rust type from `offset` on.
#[derive(Clone, Copy)]
struct Part<'a> {
    layout: &'a Layout,
    offset: usize,
}

impl Part<'_> {
    /// The field or item that holds all of the next `size` bytes.
    fn inner(self, size: usize) -> Option<Self> {
        let holds = |part: &Self| part.offset.saturating_add(size) <= part.layout.size;
        match &self.layout.shape {
            Shape::Struct(fields) => fields.iter().find_map(|field| {
                let offset = self.offset.checked_sub(field.offset)?;
                Some(Self { layout: &field.layout, offset }).filter(holds)
            }),
            Shape::Array(item) if self.offset < self.layout.size => {
                Some(Self { layout: item, offset: self.offset.checked_rem(item.size)? })
                    .filter(holds)
            }
            _ => None,
        }
    }

    /// The innermost field or item that holds the place of `cpp`. For a struct it stops at the
    /// first of the same size, whose field names are then the ones to compare.
    fn narrow_to(mut self, cpp: &Layout) -> Self {
        while !(has_fields(cpp) && self.layout.size == cpp.size) {
            let Some(inner) = self.inner(cpp.size) else { break };
            self = inner;
        }
        self
    }

    fn skip(self, bytes: usize) -> Self {
        Self { offset: self.offset.saturating_add(bytes), ..self }
    }
}

/// Compares the C++ field at `path`, or the whole type if that is empty, with what Rust has there.
fn compare_part(rust: Part<'_>, cpp: &Layout, path: &str) -> Verdict {
    let rust = rust.narrow_to(cpp);
    match (&rust.layout.shape, &cpp.shape) {
        (Shape::Opaque, _) | (_, Shape::Opaque) => Ok(()),
        (_, Shape::Struct(fields)) => {
            fields.iter().try_for_each(|field| compare_field(rust, cpp, field, path))
        }
        (rust_shape, Shape::Array(item)) => {
            let count = cpp.size.checked_div(item.size).unwrap_or(0);
            // Two arrays are in step again after this many items, so the rest need no look.
            let period = match rust_shape {
                Shape::Array(rust_item) if rust_item.size == item.size => 1,
                Shape::Array(rust_item) => rust_item.size,
                _ => count,
            };
            // Nor do those after the first that lies beyond the end of Rust's.
            let within = rust.layout.size.saturating_sub(rust.offset) / item.size.max(1);
            (0..count.min(period).min(within.saturating_add(1))).try_for_each(|index| {
                compare_part(rust.skip(index * item.size), item, &format!("{path}[{index}]"))
            })
        }
        _ => compare_leaf(rust, cpp, path),
    }
}

fn compare_field(rust: Part<'_>, owner: &Layout, field: &Field, path: &str) -> Verdict {
    let path = if path.is_empty() { field.name.clone() } else { format!("{path}.{}", field.name) };
    let are_twins = rust.offset == 0 && rust.layout.size == owner.size;
    let namesake = match &rust.layout.shape {
        Shape::Struct(fields) if are_twins => fields.iter().find(|other| other.name == field.name),
        _ => None,
    };
    let rust = match namesake {
        Some(other) if other.offset != field.offset => {
            return Err(format!(
                "field `{path}` is at byte {} in Rust and at byte {} in C++",
                other.offset, field.offset
            ));
        }
        Some(other) if other.layout.size >= field.layout.size || is_scalar(&field.layout) => {
            Part { layout: &other.layout, offset: 0 }
        }
        _ => rust.skip(field.offset),
    };
    compare_part(rust, &field.layout, &path)
}

fn compare_leaf(part: Part<'_>, cpp: &Layout, path: &str) -> Verdict {
    let rust = part.layout;
    let subject = if path.is_empty() { "it".to_owned() } else { format!("field `{path}`") };
    let differ = || Err(format!("{subject} is `{}` in Rust and `{}` in C++", rust.name, cpp.name));
    if part.offset != 0 || has_fields(rust) {
        return Err(format!(
            "{subject} is `{}` in C++, and Rust has no such field there",
            cpp.name
        ));
    }
    let (Some(rust_target), Some(cpp_target)) = (Target::of(rust), Target::of(cpp)) else {
        // A buffer cannot hold Rust's `bool`, as a kernel might write any byte into it.
        let is_flag = cpp.shape == Shape::Bool && rust.shape == Shape::Unsigned && rust.size == 1;
        return if is_flag || same_scalar(rust, cpp) { Ok(()) } else { differ() };
    };
    if rust.size != cpp.size {
        return differ();
    }
    if cpp_target.mutable && !rust_target.mutable {
        return Err(format!("{subject} is read-only in Rust, and C++ may write through it"));
    }
    let (Some(rust_item), Some(cpp_item)) = (rust_target.item, cpp_target.item) else {
        return Ok(());
    };
    compare(rust_item, cpp_item).map_err(|reason| {
        let (rust_name, cpp_name) = (&rust_item.name, &cpp_item.name);
        let items = format!("{subject} points to `{rust_name}` in Rust and to `{cpp_name}` in C++");
        if is_scalar(rust_item) && is_scalar(cpp_item) {
            items
        } else {
            format!("{items}: {reason}")
        }
    })
}

/// What a pointer or a span leads to.
struct Target<'a> {
    item: Option<&'a Layout>,
    mutable: bool,
}

impl<'a> Target<'a> {
    fn of(layout: &'a Layout) -> Option<Self> {
        match &layout.shape {
            Shape::Pointer { item, mutable } => {
                Some(Self { item: item.as_deref(), mutable: *mutable })
            }
            Shape::Span { item, mutable } => Some(Self { item: Some(item), mutable: *mutable }),
            _ => None,
        }
    }
}

fn same_scalar(rust: &Layout, cpp: &Layout) -> bool {
    // The sign of plain `char` and of a plain enum is the compiler's choice, not the user's.
    let either_sign = cpp.name == "char" || cpp.name.starts_with("enum ");
    let same_shape =
        rust.shape == cpp.shape || (either_sign && is_integer(rust) && is_integer(cpp));
    is_scalar(rust) && rust.size == cpp.size && same_shape
}

fn is_integer(layout: &Layout) -> bool {
    matches!(layout.shape, Shape::Signed | Shape::Unsigned)
}

fn is_scalar(layout: &Layout) -> bool {
    is_integer(layout) || matches!(layout.shape, Shape::Bool | Shape::Float | Shape::BrainFloat)
}

fn is_indirect(layout: &Layout) -> bool {
    Target::of(layout).is_some()
}

fn has_fields(layout: &Layout) -> bool {
    matches!(layout.shape, Shape::Struct(_))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scalar(name: &str, size: usize, shape: Shape) -> Layout {
        Layout::new(name, size, size, shape)
    }

    fn float(name: &str) -> Layout {
        scalar(name, 4, Shape::Float)
    }

    fn pointer(item: Option<Layout>, mutable: bool) -> Layout {
        scalar("pointer", 8, Shape::Pointer { item: item.map(Box::new), mutable })
    }

    fn array(item: Layout, count: usize) -> Layout {
        Layout::new("array", item.size * count, item.align, Shape::Array(Box::new(item)))
    }

    /// Lays the fields out as C does.
    fn record(fields: &[(&str, Layout)]) -> Layout {
        let align = fields.iter().map(|(_, layout)| layout.align).max().unwrap();
        let mut end = 0_usize;
        let fields = fields.iter().map(|(name, layout)| {
            let offset = end.next_multiple_of(layout.align);
            end = offset + layout.size;
            Field::new(*name, offset, layout.clone())
        });
        let shape = Shape::Struct(fields.collect());
        Layout::new("S", end.next_multiple_of(align), align, shape)
    }

    #[track_caller]
    fn assert_refused(rust: &Layout, cpp: &Layout, reason: &str) {
        let message = mismatch(rust, cpp).expect("a mismatch");
        assert!(message.contains(reason), "{message}");
    }

    #[test]
    fn scalars_are_exact() {
        let int = scalar("i32", 4, Shape::Signed);
        assert_eq!(mismatch(&float("f32"), &float("float")), None);
        let double = scalar("double", 8, Shape::Float);
        assert_refused(&float("f32"), &double, "`f32` cannot stand for `double`");
        assert_refused(&int, &scalar("unsigned", 4, Shape::Unsigned), "`unsigned`");
        assert_refused(&int, &float("float"), "`float`");
        assert_refused(&scalar("u64", 8, Shape::Unsigned), &pointer(None, true), "`u64` in Rust");
        assert_refused(&scalar("f16", 2, Shape::Float), &scalar("b", 2, Shape::BrainFloat), "`b`");
    }

    #[test]
    fn plain_char_and_enums_take_either_sign() {
        let byte = scalar("u8", 1, Shape::Unsigned);
        assert_eq!(mismatch(&byte, &scalar("char", 1, Shape::Signed)), None);
        assert_refused(&byte, &scalar("signed char", 1, Shape::Signed), "signed char");
        let kind = scalar("enum Kind", 4, Shape::Unsigned);
        assert_eq!(mismatch(&scalar("i32", 4, Shape::Signed), &kind), None);
        assert_refused(&byte, &kind, "enum Kind");
    }

    #[test]
    fn bytes_stand_for_flags_only_in_memory() {
        let (byte, flag) = (scalar("u8", 1, Shape::Unsigned), scalar("bool", 1, Shape::Bool));
        assert_refused(&byte, &flag, "`bool`");
        assert_eq!(mismatch(&pointer(Some(byte), true), &pointer(Some(flag), true)), None);
    }

    #[test]
    fn pointers_compare_items_and_constness() {
        let floats = |mutable| pointer(Some(float("float")), mutable);
        assert_eq!(mismatch(&floats(true), &floats(false)), None);
        assert_eq!(mismatch(&pointer(None, true), &floats(true)), None);
        assert_eq!(mismatch(&floats(true), &pointer(None, true)), None);
        assert_refused(&floats(false), &floats(true), "read-only");
        let doubles = pointer(Some(scalar("f64", 8, Shape::Float)), true);
        assert_refused(&doubles, &floats(true), "points to `f64` in Rust and to `float` in C++");
        let item = Box::new(float("float"));
        let span = Layout::new("Span", 16, 8, Shape::Span { item, mutable: true });
        assert_refused(&floats(true), &span, "`Span` in C++");
    }

    #[test]
    fn grouping_does_not_matter() {
        let flat = record(&[("x", float("float")), ("y", float("float")), ("z", float("float"))]);
        let grouped = record(&[("position", array(float("f32"), 3))]);
        assert_eq!(mismatch(&grouped, &flat), None);
        assert_eq!(mismatch(&flat, &grouped), None);
        let table = array(array(float("float"), 1 << 15), 1 << 15);
        assert_eq!(mismatch(&array(float("f32"), 1 << 30), &table), None);
        assert_refused(&array(float("f32"), 2), &array(float("float"), 3), "8 bytes and C++'s 12");
    }

    /// A look at each item would never end.
    #[test]
    fn a_huge_array_is_refused_by_its_size() {
        let unions = array(Layout::new("U", 4, 4, Shape::Opaque), 1 << 50);
        assert_refused(&float("f32"), &unions, "4 bytes and C++'s 4503599627370496");
    }

    #[test]
    fn the_differing_field_is_named() {
        let int = scalar("int", 4, Shape::Signed);
        let outer = |inner| record(&[("id", int.clone()), ("cell", record(&[("mass", inner)]))]);
        let message = "field `cell.mass` is `f32` in Rust and `int` in C++";
        assert_refused(&outer(float("f32")), &outer(int.clone()), message);
        let ordered = |first, second| record(&[(first, int.clone()), (second, int.clone())]);
        let message = "field `nx` is at byte 4 in Rust and at byte 0 in C++";
        assert_refused(&ordered("ny", "nx"), &ordered("nx", "ny"), message);
    }

    #[test]
    fn rust_may_name_padding_but_not_omit_a_field() {
        let double = scalar("double", 8, Shape::Float);
        let short = record(&[("a", double.clone()), ("b", float("float"))]);
        let full = record(&[("a", double), ("b", float("float")), ("c", float("float"))]);
        assert_eq!(mismatch(&full, &short), None);
        assert_refused(&short, &full, "field `c` is `float` in C++, and Rust has no such field");
    }

    #[test]
    fn alignment_counts_unless_only_the_size_is_known() {
        let floats = array(float("f32"), 4);
        assert_refused(&floats, &Layout::new("U", 16, 16, Shape::Opaque), "aligned to 4 bytes");
        assert_refused(&floats, &Layout::new("U", 12, 4, Shape::Opaque), "16 bytes");
        assert_eq!(mismatch(&floats, &Layout::new("U", 16, 4, Shape::Opaque)), None);
        assert_eq!(mismatch(&floats, &Layout::new("16 bytes", 16, 1, Shape::Opaque)), None);
    }
}
