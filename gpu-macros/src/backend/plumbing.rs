//! What the core and wrapping back ends need of each method that takes `self`.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::Ident;

use super::method::Method;

pub fn expand(methods: &[Method]) -> TokenStream {
    let methods: Vec<&Method> = methods.iter().filter(|method| method.has_receiver()).collect();
    let fallible: Vec<&Method> =
        methods.iter().copied().filter(|method| method.success.is_some()).collect();
    let erased = erased(&methods);
    let checked = fallible.iter().map(|method| checked(method));
    let forwarding = forwarding(&fallible);
    quote! {
        #erased
        /// The checked form of each fallible method, for `impl DeviceCall`.
        macro_rules! checked_calls { () => { #(#checked)* }; }
        #forwarding
    }
}

/// A twin of the trait that can stand behind `dyn`, so that the core is compiled once.
fn erased(methods: &[&Method]) -> TokenStream {
    let signatures = methods.iter().map(|method| &method.signature);
    let bodies = methods.iter().map(|method| {
        let (signature, name) = (&method.signature, &method.signature.ident);
        let (unsafety, arguments) = (method.unsafety(), method.arguments());
        quote! { #signature { #unsafety { GpuBackend::#name(self, #(#arguments),*) } } }
    });
    quote! {
        pub(crate) trait Erased: ::std::any::Any + Send + Sync { #(#signatures;)* }
        impl<B: GpuBackend> Erased for B { #(#bodies)* }
    }
}

/// The call on a living device, with its status turned into an `Error`.
fn checked(method: &Method) -> TokenStream {
    let (unsafety, name) = (method.unsafety(), &method.signature.ident);
    let (success, arguments, format) = (&method.success, method.arguments(), method.call_format());
    let parameters = method.parameters.iter().map(|(name, ty)| quote!(#name: #ty));
    quote! {
        #[inline]
        pub(crate) #unsafety fn #name(self, #(#parameters),*) -> crate::Result<#success> {
            self.usable()?;
            if crate::trace::is_logging(::tracing::Level::TRACE) {
                self.log_backend_call(format_args!(#format));
            }
            let outcome = #unsafety { self.backend().#name(#(#arguments),*) };
            outcome.map_err(|failure| self.failed(failure, format!(#format)))
        }
    }
}

/// The enum `Call`, and the macro `forward_calls!` that implements each method through another.
fn forwarding(methods: &[&Method]) -> TokenStream {
    let variants = methods.iter().map(|method| {
        let doc = format!("[`GpuBackend::{}`].", method.signature.ident);
        let variant = variant(method);
        quote! { #[doc = #doc] #variant }
    });
    let bodies = methods.iter().map(|method| {
        let (signature, name) =
            (exported(method.signature.to_token_stream()), &method.signature.ident);
        let (unsafety, arguments) = (method.unsafety(), method.arguments());
        let variant = variant(method);
        quote! {
            #[inline]
            #signature {
                $each!(self, #variant, inner => #unsafety { inner.#name(#(#arguments),*) })
            }
        }
    });
    quote! {
        /// Names a fallible method of an opened back end.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Call { #(#variants),* }

        /// Implements every fallible `&self` method of [`GpuBackend`], for a back end that wraps
        /// another. Each body is `$each!(self, Name, inner => call)`, where `Name` is the method's
        /// [`Call`] and `call` makes the same call on `inner`, which `$each` binds.
        ///
        /// The items of [`backend`](crate::backend) must be in scope.
        ///
        /// ```
        /// use std::sync::Arc;
        ///
        /// use anygpu::backend::*;
        /// use anygpu::prelude::*;
        ///
        /// /// Prints the name of each call, and passes it on.
        /// struct Logged<B>(B);
        ///
        /// macro_rules! log_and_forward {
        ///     ($wrapper:ident, $name:ident, $inner:ident => $call:expr) => {{
        ///         println!("{:?}", Call::$name);
        ///         let $inner = &$wrapper.0;
        ///         $call
        ///     }};
        /// }
        ///
        /// // SAFETY: every call is the inner back end's, unchanged.
        /// unsafe impl<B: GpuBackend> GpuBackend for Logged<B> {
        ///     fn init() -> Outcome<()> { B::init() }
        ///     fn count() -> Outcome<usize> { B::count() }
        ///     fn describe(ordinal: usize) -> Outcome<DeviceInfo> { B::describe(ordinal) }
        ///     fn open(ordinal: usize) -> Outcome<Self> { B::open(ordinal).map(Self) }
        ///     fn compiler(&self) -> Arc<dyn Compiler> { self.0.compiler() }
        ///
        ///     anygpu::forward_calls!(log_and_forward);
        /// }
        ///
        /// # fn main() -> anygpu::Result<()> {
        /// let device = Device::<Logged<Host>>::open(0)?;
        /// let numbers = device.stream().upload(&[1, 2, 3])?;
        /// assert_eq!(device.stream().download(&numbers)?, [1, 2, 3]);
        /// # Ok(())
        /// # }
        /// ```
        #[macro_export]
        macro_rules! forward_calls { ($each:ident) => { #(#bodies)* }; }
    }
}

/// Turns each `crate` into `$crate`. A wrapper that imports the names it knows then keeps compiling
/// when a new method brings a new type.
fn exported(tokens: TokenStream) -> TokenStream {
    let each = tokens.into_iter().map(|token| match token {
        TokenTree::Ident(word) if word == "crate" => quote!($crate),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), exported(group.stream())).into_token_stream()
        }
        other => other.into(),
    });
    each.collect()
}

/// `stream_sync` gives `StreamSync`.
fn variant(method: &Method) -> Ident {
    let name = method.signature.ident.to_string();
    let words = name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]);
    format_ident!("{}", words.collect::<String>())
}
