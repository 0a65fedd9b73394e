//! The twin of a function.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, Error, Expr, FnArg, Generics, Ident, ItemFn, ItemTrait, LitStr,
    MetaNameValue, Pat, Result, ReturnType, Signature, Token, TraitItem, Type, Visibility,
    parse_quote,
};

use super::walk::{Walker, own_self};
use super::{allow_lints, allowed_by, bounds, checked, names, support};

/// A function that is being given a twin.
pub struct Original<'a> {
    pub attributes: &'a mut Vec<Attribute>,
    pub signature: &'a Signature,
    /// A trait's method may have none.
    pub body: Option<&'a mut Block>,
}

/// A free function's twin belongs to a type of the same name, which `use` carries along with it.
pub fn free(function: &mut ItemFn) -> TokenStream {
    let ItemFn { attrs: attributes, vis, sig: signature, block } = function;
    let (name, allow) = (&signature.ident, allow_lints());
    // Editors look for the function at its name, so the type's name is the macro's own token.
    let companion = Ident::new_raw(&names::text(name), Span::call_site().located_at(name.span()));
    let original = Original { attributes, signature, body: Some(block) };
    let twin = original.twin(format_ident!("on_device"), &parse_quote!(pub));
    quote! {
        #[doc(hidden)]
        #allow
        #[allow(missing_debug_implementations, missing_copy_implementations, unreachable_pub)]
        #vis enum #companion {}

        #[allow(private_interfaces, private_bounds, unreachable_pub)]
        impl #companion { #twin }
    }
}

impl Original<'_> {
    /// The twin, as a method called `name`.
    pub fn twin(self, name: Ident, visibility: &Visibility) -> TokenStream {
        let (signature, allow) = (twin_signature(self.signature, name), allow_lints());
        let conditions = self.attributes.iter().filter(|it| it.path().is_ident("cfg"));
        let allowed = allowed_by(self.attributes);
        let heading = quote!(#(#conditions)* #[doc(hidden)] #allow #allowed);
        if self.body.is_none() {
            return quote!(#heading #signature;);
        }
        let receiver = self.signature.receiver().map(|receiver| {
            let (token, argument) = (receiver.self_token, argument_name(0));
            quote!(let #argument = #token;)
        });
        let body = self.twin_body();
        quote!(#heading #[inline] #visibility #signature { #receiver #body })
    }

    /// A block that gives the result and the describer, from the arguments that
    /// [`argument_name`] names.
    pub fn twin_body(self) -> TokenStream {
        let (support, Self { attributes, signature, body }) = (support(), self);
        let body = body.expect("only a function with a body has one for its twin");
        let expansion = match take_foreign(attributes, signature) {
            Ok(Some(foreign)) => Ok(describe(signature, None, quote!(), foreign)),
            Ok(None) => translated(attributes, signature, body),
            Err(error) => Err(error),
        };
        // The float methods of `T: Real` are in scope only in device code.
        body.stmts.insert(0, parse_quote!(#[allow(unused_imports)] use #support::Float as _;));
        expansion.unwrap_or_else(|error| {
            let error = error.into_compile_error();
            quote!({ #error (#support::probe::never(), #support::missing) })
        })
    }
}

pub fn argument_name(index: usize) -> Ident {
    format_ident!("__argument{index}", span = Span::mixed_site())
}

fn output_type(signature: &Signature) -> Type {
    match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) if matches!(**ty, Type::ImplTrait(_) | Type::Never(_)) => {
            parse_quote!(())
        }
        ReturnType::Type(_, ty) => Type::clone(ty),
    }
}

pub fn parameter_type(input: &FnArg) -> &Type {
    match input {
        FnArg::Receiver(receiver) => &receiver.ty,
        FnArg::Typed(typed) => &typed.ty,
    }
}

fn twin_signature(original: &Signature, ident: Ident) -> Signature {
    let (support, output) = (support(), output_type(original));
    let output = parse_quote!(-> (#output, impl #support::Describe));
    let mut signature = Signature { ident, output, constness: None, ..original.clone() };
    bounds::strengthen(&mut signature.generics);
    for (index, input) in signature.inputs.iter_mut().enumerate() {
        if let FnArg::Typed(typed) = input {
            let name = argument_name(index);
            typed.pat = parse_quote!(#name);
            bounds::strengthen_anonymous(&mut typed.ty);
        }
    }
    signature
}

/// The `Type` of a parameter whose slot is `slot`. A closure's is left to each call.
fn described_type(ty: &Type, generics: &Generics, slot: &Ident) -> TokenStream {
    let support = support();
    match ty {
        Type::Reference(reference) if bounds::is_callable(&reference.elem, generics) => {
            quote!(#support::Type::Any.borrowed(false))
        }
        _ if bounds::is_callable(ty, generics) => quote!(#support::Type::Any),
        _ => quote_spanned!(ty.span()=> __probe::type_of(#slot)),
    }
}

/// The slot of each parameter. rustc's complaints about one point at its type.
fn slot_names(signature: &Signature) -> Vec<Ident> {
    let name =
        |(index, input)| format_ident!("__parameter{index}", span = parameter_type(input).span());
    signature.inputs.iter().enumerate().map(name).collect()
}

/// A twin's body. `probes` runs before `body`, which gives a `Body`.
fn describe(
    signature: &Signature,
    checked: Option<TokenStream>,
    probes: TokenStream,
    body: TokenStream,
) -> TokenStream {
    let (support, output) = (support(), output_type(signature));
    let types = signature.inputs.iter().map(parameter_type).enumerate();
    let slots = slot_names(signature);
    let described = types.map(|(index, ty)| described_type(ty, &signature.generics, &slots[index]));
    let arguments = (0..slots.len()).map(argument_name);
    let result = checked.unwrap_or(quote!(__probe::never()));
    let output = quote_spanned!(output.span()=> __probe::type_of(__probe::Slot::<#output>::NEW));
    quote!({
        use #support::{probe as __probe, twins::*};
        #(let #slots = __probe::slot_of(&#arguments);)*
        (#result, move || {
            #probes
            let (parameters, output, body) = (::std::vec![#(#described),*], #output, #body);
            unsafe { #support::Definition::new(parameters, output, body) }
        })
    })
}

fn translated(
    attributes: &[Attribute],
    signature: &Signature,
    block: &Block,
) -> Result<TokenStream> {
    if let Some(keyword) = &signature.asyncness {
        return Err(Error::new_spanned(
            keyword,
            "a device function cannot be `async`; remove this",
        ));
    }
    if let ReturnType::Type(_, ty) = &signature.output
        && let Type::ImplTrait(_) | Type::Never(_) = **ty
    {
        let message = "a device function returns a type that has a name; to hand out a closure or \
                       an iterator, take a closure that uses it instead";
        return Err(Error::new_spanned(ty, message));
    }
    let pattern = |input: &FnArg| -> Pat {
        match input {
            FnArg::Typed(typed) => Pat::clone(&typed.pat),
            FnArg::Receiver(receiver) => {
                let mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
                let name = own_self(receiver.self_token.span);
                parse_quote!(#mutability #name)
            }
        }
    };
    let patterns: Vec<_> = signature.inputs.iter().map(pattern).collect();
    let mut body =
        Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block: block.clone() });
    let mut walker = Walker::new(support(), signature.ident.span());
    let (mut function, twin) =
        walker.function(&names::text(&signature.ident), &patterns, &mut body)?;
    function.tracks_caller = attributes.iter().any(|it| it.path().is_ident("track_caller"));
    function.is_cold = attributes.iter().any(|it| it.path().is_ident("cold"));
    function.is_outlined = attributes.iter().any(|it| {
        it.path().is_ident("inline") && it.parse_args::<Ident>().is_ok_and(|how| how == "never")
    });

    let (output, checked) = (output_type(signature), checked::copy(&body));
    let arguments = (0..patterns.len()).map(argument_name);
    let checked =
        quote!(__probe::checked(move || -> #output { #(let #patterns = #arguments;)* #checked }));
    let (slots, body) = walker.finish(&function);
    let parameters = slot_names(signature);
    let probes = quote! {
        #slots
        let _ = move || -> #output { loop {} #(let #patterns = __probe::seen(#parameters);)* #twin };
    };
    Ok(describe(signature, Some(checked), probes, body))
}

/// Takes away `#[unsafe(key = value)]`, and gives the value.
fn take_unsafe(attributes: &mut Vec<Attribute>, key: &str) -> Option<Expr> {
    let value = |attribute: &Attribute| {
        let pair = attribute.parse_args::<MetaNameValue>().ok()?;
        (attribute.path().is_ident("unsafe") && pair.path.is_ident(key)).then_some(pair.value)
    };
    let index = attributes.iter().position(|attribute| value(attribute).is_some())?;
    value(&attributes.remove(index))
}

/// The `Body` of a function with `#[unsafe(cpp = "name")]`, and perhaps `#[unsafe(header = TEXT)]`.
fn take_foreign(
    attributes: &mut Vec<Attribute>,
    signature: &Signature,
) -> Result<Option<TokenStream>> {
    let Some(name) = take_unsafe(attributes, "cpp") else { return Ok(None) };
    let header = take_unsafe(attributes, "header");
    if signature.unsafety.is_none() {
        let message = "nothing checks C++, so a function that calls it must be an `unsafe fn`";
        return Err(Error::new_spanned(signature.fn_token, message));
    }
    Ok(Some(foreign(name.to_token_stream(), header.as_ref(), false)))
}

fn foreign(name: TokenStream, header: Option<&Expr>, takes_call: bool) -> TokenStream {
    let support = support();
    let header = match header {
        Some(text) => quote!(::core::option::Option::Some(#support::Header::from(#text))),
        None => quote!(::core::option::Option::None),
    };
    quote!(#support::Body::Foreign(#support::Foreign { name: #name, header: #header, takes_call: #takes_call }))
}

/// The arguments of `#[intrinsics]`.
pub struct IntrinsicHome {
    namespace: LitStr,
    header: Expr,
}

impl Parse for IntrinsicHome {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let (namespace, _, header) = (input.parse()?, input.parse::<Token![,]>()?, input.parse()?);
        Ok(Self { namespace, header })
    }
}

pub fn intrinsics(home: &IntrinsicHome, mut definition: ItemTrait) -> TokenStream {
    for item in &mut definition.items {
        let TraitItem::Fn(method) = item else { continue };
        let (original, attributes, allow) = (&method.sig, &method.attrs, allow_lints());
        let name = format!("{}::{}_", home.namespace.value(), names::text(&original.ident));
        let body =
            describe(original, None, quote!(), foreign(quote!(#name), Some(&home.header), true));
        let receiver = original.receiver().map(|it| (it.self_token, argument_name(0)));
        let receiver = receiver.map(|(token, argument)| quote!(let #argument = #token;));
        let signature = twin_signature(original, names::twin_name(&original.ident));
        *item = parse_quote!(#(#attributes)* #[doc(hidden)] #allow #signature { #receiver #body });
    }
    definition.into_token_stream()
}
