//! The arguments of `kernels!`.

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Ident, Lit, LitBool, LitStr, Result, Token, Type, Visibility};
use syn::{braced, bracketed};

use super::names::{identifier, unqualified};

/// The attributes that must cover what stands beside the module, as well as the module.
const SHARED_ATTRIBUTES: [&str; 2] = ["cfg", "allow"];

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
    pub(super) twins: Twins,
    pub(super) include: Vec<LitStr>,
    /// Each macro's name and value.
    pub(super) defines: Vec<(String, String)>,
    /// `None` if the user has not said.
    pub(super) as_cuda: Option<bool>,
}

impl Input {
    pub(super) fn shared_attributes(&self) -> impl Iterator<Item = &Attribute> {
        let is_shared =
            |it: &&Attribute| SHARED_ATTRIBUTES.iter().any(|name| it.path().is_ident(name));
        self.attributes.iter().filter(is_shared)
    }
}

/// Which of the source's types get a twin from the macro.
pub(super) enum Twins {
    /// Those that the methods use, and their members' types, unless `types` has them.
    Used,
    Listed(Vec<Ident>),
}

impl Twins {
    pub fn has(&self, cpp_name: &str) -> bool {
        let is_named = |name: &Ident| identifier(unqualified(cpp_name), name.span()) == *name;
        match self {
            Self::Used => true,
            Self::Listed(names) => names.iter().any(is_named),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Listed(names) if names.is_empty())
    }
}

impl Parse for Twins {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.peek(LitBool) {
            let is_on = input.parse::<LitBool>()?.value;
            return Ok(if is_on { Self::Used } else { Self::Listed(Vec::new()) });
        }
        list(input, "expected `true`, or a list such as `[Cell, Mode]`", Ident::parse)
            .map(Self::Listed)
    }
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
        let (mut twins, mut include, mut defined, mut as_cuda) = (None, None, None, None);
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
                "twins" => twins.replace(input.parse()?).map(|_| "`twins`"),
                "include" => {
                    let folders = list(input, "expected a list such as `[\"include\"]`", literal)?;
                    include.replace(folders).map(|_| "`include`")
                }
                "defines" => defined.replace(defines(input)?).map(|_| "`defines`"),
                "as_cuda" => as_cuda.replace(input.parse::<LitBool>()?.value).map(|_| "`as_cuda`"),
                _ => {
                    let message = "expected `source`, `file`, `as_cuda`, `include`, `defines`, \
                                   `types`, `twins` or `bundle`";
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
        Ok(Self {
            core,
            attributes,
            visibility,
            name,
            origin,
            bundle,
            types: types.unwrap_or_default(),
            twins: twins.unwrap_or(Twins::Listed(Vec::new())),
            include: include.unwrap_or_default(),
            defines: defined.unwrap_or_default(),
            as_cuda,
        })
    }
}

fn literal(input: ParseStream<'_>) -> Result<LitStr> {
    let message = "expected a string literal, which is read at build time; `file = \"path.cu\"` \
                   takes a file, and `Module::compile` takes source that is made at run time";
    input.parse().map_err(|error| Error::new(error.span(), message))
}

fn list<T>(
    input: ParseStream<'_>,
    expected: &str,
    item: fn(ParseStream<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    if !input.peek(syn::token::Bracket) {
        return Err(input.error(expected));
    }
    let content;
    bracketed!(content in input);
    Ok(content.parse_terminated(item, Token![,])?.into_iter().collect())
}

/// `{ TILE = 16, REAL = float, NAME = "unsigned int", FAST }`
fn defines(input: ParseStream<'_>) -> Result<Vec<(String, String)>> {
    let content;
    braced!(content in input);
    let mut defines: Vec<(String, String)> = Vec::new();
    for (name, value) in content.parse_terminated(define, Token![,])? {
        let define = (name.unraw().to_string(), value);
        if defines.iter().any(|(earlier, _)| *earlier == define.0) {
            return Err(Error::new(name.span(), "this macro is given twice"));
        }
        gpu_source::unit::define_directives(std::slice::from_ref(&define))
            .map_err(|problem| Error::new(name.span(), problem))?;
        defines.push(define);
    }
    Ok(defines)
}

fn define(input: ParseStream<'_>) -> Result<(Ident, String)> {
    let name = Ident::parse_any(input)?;
    if input.parse::<Option<Token![=]>>()?.is_none() {
        return Ok((name, "1".to_owned()));
    }
    let value = match input.parse()? {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => text.value(),
        value @ (Expr::Lit(_) | Expr::Path(_) | Expr::Unary(_)) => {
            value.to_token_stream().to_string().replace(' ', "")
        }
        value => {
            let message = "expected a number, one C++ name, or the C++ text in a string";
            return Err(Error::new_spanned(value, message));
        }
    };
    Ok((name, value))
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
