//! The two methods of one kernel: its typed launcher, and the getter of its `Kernel`.

use gpu_source::scan::{Kernel, Scalar, TemplateKind, TemplateParameter, Type, TypeKind};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::names::{Namespace, snake_case};
use super::type_map::{TypeMap, Typed, Untyped, because};

/// A kernel's signature in Rust.
#[derive(Default)]
pub(super) struct Launcher {
    /// `T: CppType`, for each type parameter.
    generics: Vec<TokenStream>,
    /// `tile: i32`, for each value parameter of the template.
    choices: Vec<TokenStream>,
    /// The `TemplateArg` for each parameter of the template.
    instance: Vec<TokenStream>,
    arguments: Vec<Ident>,
    argument_types: Vec<TokenStream>,
}

impl Launcher {
    /// Types `kernel`. Its generic parameters avoid the names in `type_names`.
    pub fn new<'a>(
        kernel: &'a Kernel,
        types: &mut TypeMap<'a>,
        mut type_names: Namespace,
    ) -> Typed<Self> {
        let core = &types.input.core;
        let parameters = kernel.parameters.clone().map_err(Untyped::Because)?;
        let mut names = Namespace::with(["stream", "launch"]);
        let mut claim =
            |name: &Option<String>| names.claim(&snake_case(name.as_deref().unwrap_or("arg")));
        let mut launcher = Self::default();

        for parameter in chosen_by_caller(&kernel.template) {
            match &parameter.kind {
                TemplateKind::Type => {
                    let generic = type_names.claim(parameter.name.as_deref().unwrap_or("T"));
                    launcher.generics.push(quote!(#generic: #core::CppType));
                    launcher.instance.push(quote!(#core::TemplateArg::of::<#generic>()));
                    types.generics.extend(parameter.name.as_deref().map(|name| (name, generic)));
                }
                TemplateKind::Value(ty) => {
                    launcher.add_choice(&claim(&parameter.name), ty, types)?
                }
                TemplateKind::Other => {
                    return because(
                        "a template parameter is neither one type nor one value".into(),
                    );
                }
            }
        }
        for (index, parameter) in parameters.iter().enumerate() {
            let ty = types.argument(&parameter.ty).map_err(|untyped| match untyped {
                Untyped::Because(reason) => {
                    let place = &parameter.location;
                    Untyped::Because(format!("in parameter {} at {place}, {reason}", index + 1))
                }
                Untyped::OnPurpose => untyped,
            })?;
            launcher.arguments.push(claim(&parameter.name));
            launcher.argument_types.push(ty);
        }
        Ok(launcher)
    }

    /// Adds the run-time argument for a template's value parameter.
    fn add_choice(&mut self, name: &Ident, ty: &Type, types: &TypeMap<'_>) -> Typed<()> {
        let core = &types.input.core;
        let value = quote!(#core::TemplateValue::template_arg(#name));
        self.instance.push(match &ty.kind {
            // The source's own name for the enum is right even where the derive's is not.
            TypeKind::Declared(cpp_name, _) => quote!(#value.in_enum(#cpp_name)),
            TypeKind::External(..) => value,
            TypeKind::Scalar(scalar)
                if !matches!(scalar, Scalar::F32 | Scalar::F64 | Scalar::I128 | Scalar::U128) =>
            {
                value
            }
            _ => return because(format!("`{ty}` is not an integer, a `bool` or an enum")),
        });
        let ty = types.value(ty)?;
        self.choices.push(quote!(#name: #ty));
        Ok(())
    }

    /// The methods `launcher` and `getter`. A kernel that is no template is kept in `slot`.
    pub fn methods(
        &self,
        kernel: &Kernel,
        slot: usize,
        [launcher, getter]: [&Ident; 2],
        types: &TypeMap<'_>,
    ) -> TokenStream {
        let Self { generics, choices, instance, arguments, argument_types } = self;
        let (core, backend, name) = (&types.input.core, types.backend, &kernel.name);
        let (borrowed, owned) = if kernel.template.is_empty() {
            let borrowed = quote!(self.0.kernel(#slot, #name));
            (borrowed.clone(), quote!(#borrowed.cloned()))
        } else {
            let owned = quote!(self.0.module().instance(#name, &[#(#instance),*]));
            (owned.clone(), owned)
        };
        let summary = format!(" Launches `{name}`, of `{}`.", kernel.location);
        let getter_docs = format!(
            "The kernel `{name}`, to ask for its occupancy or set its cache preference.\n\n\
             # Errors\nIf the module has no such kernel."
        );
        quote! {
            #[doc = #summary]
            ///
            /// # Safety
            /// The kernel is C++, and Rust's compiler does not check it. You promise that:
            /// - it stays within the memory that its arguments and `launch` declare;
            /// - it writes only what is passed or declared as writable, and reads nothing
            ///   uninitialised;
            /// - its threads have no data race;
            /// - whatever it writes without a `&mut` borrow is not borrowed as a host slice, by a
            ///   call on another thread, or by another library;
            /// - memory behind a pointer that is not declared stays alive until the kernel has
            ///   finished, and you order its other uses yourself.
            ///
            /// # Errors
            /// If the launch is refused, or the types differ from those that were compiled.
            #[inline]
            #[track_caller]
            pub unsafe fn #launcher<#(#generics),*>(
                &self,
                stream: &#core::Stream<#backend>,
                launch: #core::Launch<'_>,
                #(#choices,)*
                #(#arguments: #argument_types,)*
            ) -> #core::Result<()> {
                unsafe {
                    #borrowed?.launch_args(
                        stream,
                        launch,
                        &[#(#core::KernelArg::<#backend>::arg(&#arguments)),*],
                    )
                }
            }

            #[doc = #getter_docs]
            #[track_caller]
            pub fn #getter<#(#generics),*>(&self, #(#choices),*)
                -> #core::Result<#core::Kernel<#backend>>
            {
                #owned
            }
        }
    }
}

/// A template's parameters, less those at its end that only switch it on or off.
fn chosen_by_caller(mut template: &[TemplateParameter]) -> &[TemplateParameter] {
    while let [rest @ .., last] = template
        && let Some(default) = &last.default
        && (last.name.is_none() || default.contains("enable_if"))
    {
        template = rest;
    }
    template
}
