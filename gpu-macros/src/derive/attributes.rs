//! Reads `#[device_copy(..)]` and `#[repr(..)]`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Ident, LitStr, Meta, Path, Result, Token};

/// The integers that a C++ enum can be declared with.
const INTEGERS: [&str; 10] =
    ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];

/// What `#[device_copy(..)]` asks for.
#[derive(Default)]
pub(super) struct Options {
    pub name: Option<LitStr>,
    /// Where `pod` was written.
    pub pod: Option<Span>,
    krate: Option<Path>,
}

impl Options {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|it| it.path().is_ident("device_copy")) {
            attribute.parse_nested_meta(|option| {
                let is_repeat = if option.path.is_ident("pod") {
                    options.pod.replace(option.path.span()).is_some()
                } else if option.path.is_ident("name") {
                    options.name.replace(type_name(option.value()?.parse()?)?).is_some()
                } else if option.path.is_ident("crate") {
                    options.krate.replace(option.value()?.parse()?).is_some()
                } else {
                    return Err(option.error("expected `pod`, `name = \"..\"` or `crate = path`"));
                };
                if is_repeat { Err(option.error("this option is given twice")) } else { Ok(()) }
            })?;
        }
        Ok(options)
    }

    /// The module that holds everything that the expansion names.
    pub fn support(&self) -> TokenStream {
        match &self.krate {
            Some(path) => quote!(#path::__private),
            None => quote!(::anygpu::__private),
        }
    }
}

/// The name is written into kernel source, so it may hold nothing that a type's name does not.
fn type_name(name: LitStr) -> Result<LitStr> {
    let text = name.value();
    let is_allowed = |character: char| character.is_alphanumeric() || "_:<>, *".contains(character);
    if text.trim().is_empty() || !text.chars().all(is_allowed) {
        return Err(syn::Error::new(
            name.span(),
            "expected a C++ type's name, such as `flow::Cell`",
        ));
    }
    Ok(name)
}

/// What `#[repr(..)]` promises.
#[derive(Default)]
pub(super) struct Repr {
    pub is_c: bool,
    pub is_transparent: bool,
    pub has_alignment: bool,
    pub integer: Option<Ident>,
}

impl Repr {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut repr = Self::default();
        for attribute in
            attributes.iter().filter(|it| word(it.path()).is_some_and(|it| it == "repr"))
        {
            let hints =
                attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
            for hint in hints.iter().filter_map(|hint| word(hint.path())) {
                repr.is_c |= hint == "C";
                repr.is_transparent |= hint == "transparent";
                repr.has_alignment |= hint == "align";
                if INTEGERS.iter().any(|integer| hint == integer) {
                    repr.integer = Some(hint);
                }
            }
        }
        Ok(repr)
    }
}

/// A path of one word as the compiler reads it, to which `r#align` is `align`.
fn word(path: &Path) -> Option<Ident> {
    path.get_ident().map(Ident::unraw)
}
