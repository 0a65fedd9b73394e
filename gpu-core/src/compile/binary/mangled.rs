//! Recovers a kernel's C++ name and parameter types from its name in a binary.

use cpp_demangle::{DemangleOptions, Symbol};
use gpu_source::{Layout, Shape};

use super::only_size;
use crate::compile::Param;

const HIDDEN_TYPE: &str = "gpu::detail::Hidden";

/// Substitutions let a short mangled name spell an enormous one.
const LONGEST_NAME: usize = 1 << 16;

/// The C++ name, with no parameters. An `extern "C"` name is its own.
pub(crate) fn name(lowered: &str) -> String {
    demangle(lowered, DemangleOptions::new().no_params()).unwrap_or_else(|| lowered.to_owned())
}

/// Whether the first parameter is the hidden one, and the others. `sizes` has the last word, as it
/// is what the driver goes by.
pub(super) fn params(lowered: &str, sizes: Option<&[usize]>) -> (bool, Option<Vec<Param>>) {
    let signature = demangle(lowered, DemangleOptions::new());
    let types = signature.as_deref().and_then(param_types);
    let types = types.filter(|types| sizes.is_none_or(|sizes| sizes.len() == types.len()));
    let instrumented = types.as_ref().is_some_and(|types| types.first() == Some(&HIDDEN_TYPE));
    let Some(count) = sizes.map(<[_]>::len).or(types.as_ref().map(Vec::len)) else {
        return (false, None);
    };
    let params = (usize::from(instrumented)..count).map(|index| {
        let size = sizes.map(|sizes| sizes[index]);
        let typed = types.as_ref().and_then(|types| layout(types[index]));
        let typed = typed.filter(|layout| size.is_none_or(|size| size == layout.size));
        Some(Param { name: String::new(), layout: typed.or(size.map(only_size))? })
    });
    (instrumented, params.collect())
}

fn demangle(lowered: &str, options: DemangleOptions) -> Option<String> {
    struct Bounded(String);
    impl std::fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0.push_str(text);
            if self.0.len() > LONGEST_NAME { Err(std::fmt::Error) } else { Ok(()) }
        }
    }

    // Without the prefix, a plain name such as `f` would be read as the type `float`.
    let symbol = Symbol::new(lowered).ok().filter(|_| lowered.starts_with("_Z"))?;
    let mut text = Bounded(String::new());
    symbol.structured_demangle(&mut text, &options.no_return_type()).ok()?;
    Some(text.0)
}

/// Splits the last parenthesised list of a signature at its outermost commas.
fn param_types(signature: &str) -> Option<Vec<&str>> {
    let list = signature.strip_suffix(')')?;
    let (mut types, mut end, mut depth) = (Vec::new(), list.len(), 0_usize);
    for (at, byte) in list.bytes().enumerate().rev() {
        match byte {
            b',' | b'(' if depth == 0 => {
                types.push(list[at + 1..end].trim());
                end = at;
                if byte == b'(' {
                    return Some(types.into_iter().rev().filter(|name| !name.is_empty()).collect());
                }
            }
            b')' | b'>' => depth += 1,
            b'(' | b'<' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

/// The layout of a built-in type or a pointer, spelled as the demangler does.
fn layout(name: &str) -> Option<Layout> {
    let Some(item) = name.strip_suffix('*') else { return scalar(name) };
    let item = item.replace(" volatile", "");
    let constant = item.strip_suffix(" const");
    let mutable = constant.is_none();
    let item = scalar(constant.unwrap_or(&item)).map(Box::new);
    Some(Layout::new(name, size_of::<u64>(), align_of::<u64>(), Shape::Pointer { item, mutable }))
}

fn scalar(name: &str) -> Option<Layout> {
    let (size, shape) = match name {
        "bool" => (1, Shape::Bool),
        "char" | "signed char" => (1, Shape::Signed),
        "unsigned char" => (1, Shape::Unsigned),
        "short" => (2, Shape::Signed),
        "unsigned short" => (2, Shape::Unsigned),
        "int" => (4, Shape::Signed),
        "unsigned int" => (4, Shape::Unsigned),
        "long" | "long long" => (8, Shape::Signed),
        "unsigned long" | "unsigned long long" => (8, Shape::Unsigned),
        "float" => (4, Shape::Float),
        "double" => (8, Shape::Float),
        _ => return None,
    };
    Some(Layout::new(name, size, size, shape))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn type_names(lowered: &str, sizes: Option<&[usize]>) -> Option<Vec<String>> {
        Some(params(lowered, sizes).1?.into_iter().map(|param| param.layout.name).collect())
    }

    #[test]
    fn names_lose_their_parameters() {
        assert_eq!(name("_ZN4flow4stepIfLi2EEEvPT_"), "flow::step<float, 2>");
        assert_eq!(name("_Z5saxpyfPKfPfm"), "saxpy");
        assert_eq!(name("f"), "f");
    }

    #[test]
    fn types_come_from_the_name_and_sizes_fill_the_gaps() {
        let saxpy = type_names("_Z5saxpyfPKfPfm", None).unwrap();
        assert_eq!(saxpy, ["float", "float const*", "float*", "unsigned long"]);
        assert_eq!(type_names("_Z4idlev", None).unwrap(), [""; 0]);
        assert_eq!(type_names("_Z1k4PairIifEi", None), None);
        assert_eq!(type_names("_Z1k4PairIifEi", Some(&[8, 4])).unwrap(), ["8 bytes", "int"]);
        assert_eq!(type_names("plain", Some(&[4])).unwrap(), ["4 bytes"]);
        assert_eq!(type_names("plain", None), None);
    }

    #[test]
    fn the_hidden_parameter_is_recognised() {
        let (instrumented, params) = params("_Z1kN3gpu6detail6HiddenEPKi", None);
        assert!(instrumented);
        assert!(matches!(params.unwrap()[0].layout.shape, Shape::Pointer { mutable: false, .. }));
    }
}
