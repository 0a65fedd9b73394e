//! The methods of `Kernels`, for all the kernels and symbols of a source.

use std::collections::HashMap;

use gpu_source::Scan;
use gpu_source::scan::{Kernel, Location, Origin, Symbol};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;

use super::input::Input;
use super::launcher::Launcher;
use super::names::{Namespace, unqualified};
use super::type_map::{TypeMap, Untyped, Uses};

/// The methods that every `Kernels` has.
const RESERVED: [&str; 2] = ["module", "clone"];

pub(super) struct Methods {
    /// The generic parameter that the methods call the back end.
    pub backend: Ident,
    /// The methods of `Kernels`.
    pub tokens: TokenStream,
    /// The methods of `MoreKernels`: the launchers that the first release did not generate.
    pub more: TokenStream,
    /// The source's types that the methods name.
    pub uses: Uses,
    /// What gets no method, and why.
    pub warnings: Vec<String>,
}

impl Methods {
    pub fn new(input: &Input, scan: &Scan) -> Self {
        let mut type_names = Namespace::with(user_type_names(input, scan));
        let backend = type_names.claim("B");
        let types = || TypeMap::new(input, scan, &backend);
        let (tokens, more, uses, warnings) = Default::default();
        let mut methods = Self { backend: backend.clone(), tokens, more, uses, warnings };

        // The compiler may have folded a `const` variable away, and nothing may write to one.
        let symbols: Vec<&Symbol> = scan.symbols.iter().filter(|symbol| !symbol.is_const).collect();
        let count = scan.kernels.partition_point(|kernel| kernel.origin == Origin::Written);
        let (written, others) = scan.kernels.split_at(count);
        let kernel_names = written.iter().map(|kernel| kernel.name.as_str());
        let cpp_names = kernel_names.chain(symbols.iter().map(|symbol| symbol.name.as_str()));
        let mut namespace = Namespace::with(RESERVED);
        let names = method_names(&cpp_names.collect::<Vec<_>>(), &mut namespace);
        let (launchers, accessors) = names.split_at(count);

        let is_split = |kernel: &Kernel| {
            let shares = |it: &Kernel| matches!(&it.origin, Origin::Overload { shared, .. } if *shared == kernel.name);
            kernel.is_overloaded && others.iter().any(shares)
        };
        let has_later_type = |kernel| {
            let mut types = types();
            Launcher::new(kernel, &mut types, type_names.clone()).is_ok()
                && types.has_later_type.get()
        };
        let mut later = Vec::new();
        for (slot, (kernel, name)) in written.iter().zip(launchers).enumerate() {
            let names = [name.clone(), getter(name, &mut namespace)];
            if has_later_type(kernel) {
                later.push((slot, names));
            } else if !is_split(kernel) {
                let tokens = methods.launcher(kernel, slot, &names, types(), &type_names);
                methods.tokens.extend(tokens);
            }
        }
        for (symbol, name) in symbols.into_iter().zip(accessors) {
            let types = types();
            match types.symbol(&symbol.ty) {
                Ok(ty) => {
                    methods.add_accessor(input, symbol, name, &ty);
                    methods.note_uses(&types);
                }
                Err(why) => methods.warn(&symbol.name, &symbol.location, why, Some("symbol")),
            }
        }

        // Programs exist that reach the remaining kernels by name. So they are named last, and ask for no
        // twin that the others do not.
        let twins = methods.uses.clone();
        let cpp_names: Vec<_> = others.iter().map(|kernel| kernel.name.as_str()).collect();
        for (slot, name) in (count..).zip(method_names(&cpp_names, &mut namespace)) {
            later.push((slot, [name.clone(), getter(&name, &mut namespace)]));
        }
        for (slot, names) in later {
            let types = TypeMap { only_twins: Some(&twins), ..types() };
            let tokens = methods.launcher(&scan.kernels[slot], slot, &names, types, &type_names);
            methods.more.extend(tokens);
        }
        methods.warnings.extend(scan.unread_kernels.iter().map(|location| {
            format!(
                "the kernel at {location} gets no method: only the compiler can read its \
                 declaration. `Module::kernel` still reaches it"
            )
        }));
        if scan.kernels.is_empty() && scan.symbols.is_empty() && scan.unread_kernels.is_empty() {
            methods.warnings.push("the source has no kernel: nothing is `__global__`".to_owned());
        }
        methods
    }

    /// The two methods of a kernel, or else a warning.
    fn launcher<'a>(
        &mut self,
        kernel: &'a Kernel,
        slot: usize,
        names: &[Ident; 2],
        mut types: TypeMap<'a>,
        type_names: &Namespace,
    ) -> Option<TokenStream> {
        match Launcher::new(kernel, &mut types, type_names.clone()) {
            Ok(launcher) => {
                self.note_uses(&types);
                Some(launcher.methods(kernel, slot, names.each_ref(), &types))
            }
            Err(why) => {
                let getter = if kernel.template.is_empty() { "kernel" } else { "instance" };
                let getter = (!kernel.is_overloaded).then_some(getter);
                self.warn(&kernel.name, &kernel.location, why, getter);
                None
            }
        }
    }

    fn note_uses(&mut self, types: &TypeMap<'_>) {
        for (name, is_stored) in types.uses.take() {
            *self.uses.entry(name).or_default() |= is_stored;
        }
    }

    fn add_accessor(&mut self, input: &Input, symbol: &Symbol, method: &Ident, ty: &TokenStream) {
        let (core, backend, name) = (&input.core, &self.backend, &symbol.name);
        let docs = format!(
            "The variable `{name}`, of `{}`.\n\n\
             # Errors\nIf the module has no such variable, or compiled it with another layout.",
            symbol.location
        );
        self.tokens.extend(quote! {
            #[doc = #docs]
            #[track_caller]
            pub fn #method(&self) -> #core::Result<#core::Symbol<#ty, #backend>> {
                self.module().symbol(#name)
            }
        });
    }

    /// Says why `name` has no method, and which method of `Module` reaches it, if any does.
    fn warn(&mut self, name: &str, location: &Location, why: Untyped, getter: Option<&str>) {
        let Untyped::Because(reason) = why else { return };
        let remedy = match getter {
            Some(getter) => format!("`Module::{getter}` still reaches it"),
            None => "Give each overload its own name".to_owned(),
        };
        self.warnings.push(format!("`{name}` at {location} gets no method: {reason}. {remedy}"));
    }
}

/// The name of the method that gives the `Kernel` of `launcher`.
fn getter(launcher: &Ident, namespace: &mut Namespace) -> Ident {
    namespace.claim(&format!("{}_kernel", launcher.unraw()))
}

/// Names each method as C++ does, with its namespaces only where it needs them to be told apart.
fn method_names(cpp_names: &[&str], namespace: &mut Namespace) -> Vec<Ident> {
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for name in cpp_names {
        *uses.entry(unqualified(name)).or_default() += 1;
    }
    let claim = |name: &&str| match unqualified(name) {
        short if uses[short] == 1 => namespace.claim(short),
        _ => namespace.claim(&name.replace("::", "_")),
    };
    cpp_names.iter().map(claim).collect()
}

/// The names of the user's types that a signature may hold, which a generic parameter would hide.
fn user_type_names(input: &Input, scan: &Scan) -> Vec<String> {
    let structs = scan.structs.iter().map(|it| &it.name);
    let declared = structs.chain(scan.enums.iter().map(|it| &it.name));
    let mut names: Vec<String> = declared.map(|name| unqualified(name).to_owned()).collect();
    let mut pending: Vec<TokenTree> =
        input.types.iter().flat_map(|mapping| mapping.rust.to_token_stream()).collect();
    while let Some(token) = pending.pop() {
        match token {
            TokenTree::Ident(ident) => names.push(ident.to_string()),
            TokenTree::Group(group) => pending.extend(group.stream()),
            TokenTree::Punct(_) | TokenTree::Literal(_) => {}
        }
    }
    names.push(input.name.to_string());
    names
}
