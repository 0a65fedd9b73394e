//! One walk over a body, which gives its tree and its dead copy with the probes.
//!
//! The walk also rewrites the body that it is given: macros become plain expressions, and `self`
//! and a kernel's captures become variables. The other copies are made from the result.

mod builtin;
mod call;
mod control;
mod expression;
mod format;
mod literal;
mod pattern;
mod promotion;
mod variable;

use gpu_translate::tree::{self, FactId, Kind, LabelId, VariableId};
use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Attribute, Error, Expr, Ident, Member, Pat, Result};
pub use variable::{Capture, own_self};

use super::names;

pub struct Walker {
    support: TokenStream,
    file: String,
    first_line: u32,
    slots: Vec<Ident>,
    /// An expression for each `Fact`.
    facts: Vec<TokenStream>,
    /// Probes that have no place where they arise, and wait for the start of the enclosing block.
    pending: TokenStream,
    /// The bindings in scope, with the innermost last.
    scope: Vec<(Ident, VariableId)>,
    variables: usize,
    /// The loops and labelled blocks around this place, with the innermost last.
    labels: Vec<Label>,
    labels_made: LabelId,
    /// The slot for the result of the innermost closure.
    closure_output: Option<Ident>,
    /// None in a function.
    captures: Option<Vec<Capture>>,
}

struct Label {
    name: Option<syn::Lifetime>,
    id: LabelId,
    is_loop: bool,
}

/// An expression's tree, and its dead copy, which can stand anywhere without more parentheses.
type Walked = Result<(tree::Expr, TokenStream)>;

impl Walker {
    pub fn new(support: TokenStream, start: Span) -> Self {
        Self {
            support,
            file: start.unwrap().file(),
            first_line: start.unwrap().line() as u32,
            slots: Vec::new(),
            facts: Vec::new(),
            pending: TokenStream::new(),
            scope: Vec::new(),
            variables: 0,
            labels: Vec::new(),
            labels_made: 0,
            closure_output: None,
            captures: None,
        }
    }

    /// Walks a function, and gives the statements of its dead copy too.
    pub fn function(
        &mut self,
        name: &str,
        patterns: &[Pat],
        body: &mut Expr,
    ) -> Result<(tree::Function, TokenStream)> {
        let parameters = patterns.iter().map(|it| self.irrefutable(it)).collect::<Result<_>>()?;
        let (body, twin) = self.expr(body)?;
        let function = tree::Function {
            name: name.to_owned(),
            file: portable_name(&self.file),
            line: self.first_line,
            captures: None,
            parameters,
            body,
            tracks_caller: false,
            is_outlined: false,
            is_cold: false,
        };
        let pending = std::mem::take(&mut self.pending);
        Ok((function, quote!(#pending #twin)))
    }

    /// As [`function`](Self::function), for a closure whose free names are captures.
    pub fn kernel(
        &mut self,
        pattern: &Pat,
        body: &mut Expr,
    ) -> Result<(tree::Function, TokenStream, Vec<Capture>)> {
        self.captures = Some(Vec::new());
        let (mut function, twin) = self.function("kernel", std::slice::from_ref(pattern), body)?;
        let captures = self.captures.take().unwrap_or_default();
        function.captures =
            Some(captures.iter().map(|it| (it.id, names::text(&it.name))).collect());
        Ok((function, twin, captures))
    }

    /// The statements that make the slots, and an expression for the `Body`, which must follow the
    /// dead copy.
    pub fn finish(self, function: &tree::Function) -> (TokenStream, TokenStream) {
        let Self { support, facts, slots, .. } = &self;
        let (bytes, checks_overflow) =
            (Literal::byte_string(&function.to_bytes()), checks_overflow());
        let body = quote!({
            use #support::probe::questions::*;
            #support::Body::Tree { bytes: #bytes, facts: ::std::vec![#(#facts),*], checks_overflow: #checks_overflow }
        });
        (quote!(#(let #slots = __probe::Slot::NEW;)*), body)
    }

    /// A new slot. rustc's complaints about its type point at `span`. With the macro's own
    /// hygiene they would point at the macro.
    fn slot(&mut self, span: Span) -> Ident {
        let name = format_ident!("__slot{}", self.slots.len(), span = span);
        self.slots.push(name.clone());
        name
    }

    fn fact(&mut self, expression: TokenStream) -> FactId {
        self.facts.push(expression);
        self.facts.len() - 1
    }

    /// A slot, and the fact that the function `reader` makes of it.
    fn probe(&mut self, reader: &str, span: Span) -> (Ident, FactId) {
        let (slot, reader) = (self.slot(span), Ident::new(reader, span));
        let fact = self.fact(quote_spanned!(span=> __probe::#reader(#slot)));
        (slot, fact)
    }

    /// Ties `twin` to a new slot, and gives the fact of its type.
    fn typed(&mut self, twin: TokenStream, span: Span) -> (FactId, TokenStream) {
        let (slot, fact) = self.probe("ty", span);
        (fact, quote_spanned!(span=> __probe::tie(#slot, #twin)))
    }

    /// A token that a macro brought from another file has the function's line.
    fn node(&self, span: Span, kind: Kind) -> tree::Expr {
        let span = span.unwrap();
        let line = if span.file() == self.file { span.line() as u32 } else { self.first_line };
        tree::Expr { line, kind: Box::new(kind) }
    }

    /// Runs `inner`, and then forgets the bindings that it made.
    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.scope.len();
        let result = inner(self);
        self.scope.truncate(depth);
        result
    }
}

/// A file's name as generated source has it, which a bundle needs to be the same on every machine.
/// Cargo names a dependency's files by where they lie, so those start from their package instead.
fn portable_name(file: &str) -> String {
    let from_package = || {
        let package = std::env::var("CARGO_PKG_NAME").ok()?;
        // A copy of anygpu inside the user's workspace has relative paths.
        let is_ours = matches!(package.as_str(), "gpu-loops" | "gpu-algo");
        let path = std::path::absolute(file).ok().filter(|_| is_ours || file.starts_with('/'))?;
        let inside = path.strip_prefix(std::env::var_os("CARGO_MANIFEST_DIR")?).ok()?;
        Some(format!("{package}/{}", inside.display()))
    };
    from_package().unwrap_or_else(|| file.to_owned())
}

/// Whether the crate that is being compiled checks for overflow. No stable `cfg` says, but a macro
/// runs inside rustc, which is told on its command line if that differs from debug assertions.
fn checks_overflow() -> TokenStream {
    let arguments = Vec::from_iter(std::env::args_os().map(|it| it.to_string_lossy().into_owned()));
    let setting = |pair: &[String]| {
        let option = match (pair[0].as_str(), pair[1].as_str()) {
            ("-C" | "--codegen", option) => option,
            (_, joined) => joined.strip_prefix("-C").or(joined.strip_prefix("--codegen="))?,
        };
        let option = option.replace('_', "-");
        let value = option.strip_prefix("overflow-checks")?;
        Some(!matches!(value, "=off" | "=no" | "=n" | "=false"))
    };
    match arguments.windows(2).rev().find_map(setting) {
        Some(is_on) => quote!(#is_on),
        None => quote!(::core::cfg!(debug_assertions)),
    }
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => names::text(name),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// A macro sees code that `#[cfg]` will remove, and would translate it all the same.
pub fn refuse_conditional(attributes: &[Attribute]) -> Result<()> {
    let is_conditional =
        |it: &&Attribute| it.path().is_ident("cfg") || it.path().is_ident("cfg_attr");
    match attributes.iter().find(is_conditional) {
        Some(attribute) => Err(Error::new_spanned(
            attribute,
            "`#[cfg]` cannot stand inside device code; put it on the whole item, or use `if cfg!(..)`",
        )),
        None => Ok(()),
    }
}
