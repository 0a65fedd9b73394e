//! The arguments of `kernels!`.

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, LitStr, Result, Token, Type, Visibility, braced};

/// `$crate, pub mod name, source = "..", ..`
pub(crate) struct Input {
    /// The path of `gpu-core`, which the user's crate need not depend on.
    pub(super) core: TokenTree,
    pub(super) attributes: Vec<Attribute>,
    pub(super) visibility: Visibility,
    pub(super) name: Ident,
    pub(super) origin: Origin,
    pub(super) bundle: Option<LitStr>,
    pub(super) types: Vec<Mapping>,
}

/// Where the C++ is.
pub(super) enum Origin {
    Inline(LitStr),
    File(LitStr),
}

impl Origin {
    pub fn literal(&self) -> &LitStr {
        let (Self::Inline(literal) | Self::File(literal)) = self;
        literal
    }
}

/// One `cpp::Name = rust::Type` of `types = { .. }`.
pub(super) struct Mapping {
    pub cpp: Punctuated<Ident, Token![::]>,
    /// `_` says that there is no Rust twin.
    pub rust: Type,
}

impl Mapping {
    pub fn cpp_name(&self) -> String {
        self.cpp.iter().map(|part| part.unraw().to_string()).collect::<Vec<_>>().join("::")
    }
}

impl Parse for Mapping {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let cpp = Punctuated::parse_separated_nonempty_with(input, Ident::parse_any)?;
        input.parse::<Token![=]>()?;
        Ok(Self { cpp, rust: input.parse()? })
    }
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let core = input.parse()?;
        input.parse::<Token![,]>()?;
        let attributes = input.call(Attribute::parse_outer)?;
        let visibility = input.parse()?;
        input.parse::<Token![mod]>()?;
        let name: Ident = input.parse()?;

        let (mut origin, mut bundle, mut types) = (None, None, None);
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.is_empty() {
                break;
            }
            let key: Ident = input.parse()?;
            input.parse::<Token![=]>()?;
            let repeated = match key.to_string().as_str() {
                "source" | "file" => {
                    let kind = if key == "file" { Origin::File } else { Origin::Inline };
                    origin.replace(kind(literal(input)?)).map(|_| "`source` or `file`")
                }
                "bundle" => bundle.replace(literal(input)?).map(|_| "`bundle`"),
                "types" => types.replace(mappings(input)?).map(|_| "`types`"),
                _ => {
                    let message = "expected `source`, `file`, `types` or `bundle`";
                    return Err(Error::new(key.span(), message));
                }
            };
            if let Some(option) = repeated {
                return Err(Error::new(key.span(), format!("give only one {option}")));
            }
        }
        let Some(origin) = origin else {
            let message = "give the kernels as `source = r#\"..\"#` or `file = \"path.cu\"`";
            return Err(Error::new(name.span(), message));
        };
        let types = types.unwrap_or_default();
        Ok(Self { core, attributes, visibility, name, origin, bundle, types })
    }
}

fn literal(input: ParseStream<'_>) -> Result<LitStr> {
    let message = "expected a string literal, which is read at build time; `file = \"path.cu\"` \
                   takes a file, and `Module::compile` takes source that is made at run time";
    input.parse().map_err(|error| Error::new(error.span(), message))
}

fn mappings(input: ParseStream<'_>) -> Result<Vec<Mapping>> {
    let content;
    braced!(content in input);
    let mut mappings: Vec<Mapping> = Vec::new();
    for mapping in content.parse_terminated(Mapping::parse, Token![,])? {
        if mappings.iter().any(|earlier| earlier.cpp_name() == mapping.cpp_name()) {
            return Err(Error::new_spanned(mapping.cpp, "this type is given twice"));
        }
        mappings.push(mapping);
    }
    Ok(mappings)
}
