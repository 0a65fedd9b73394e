//! Finds the kernels, symbols and types of a source without compiling it.
//!
//! A scan takes any text, never panics, and takes time in proportion to the text. It reports only
//! what the source itself settles; of what a macro with arguments makes, only the kernels are seen.

mod constants;
mod declaration;
mod kernels;
pub(crate) mod macros;
mod made;
mod model;
mod names;
mod preprocess;
mod records;
mod type_parser;
mod types;
mod words;

use std::collections::{HashMap, HashSet};

pub use constants::with_literal_extents;
use declaration::{Declaration, Header, starts_with_call};
use kernels::KernelEntry;
pub use model::{
    Alias, Enum, Kernel, Location, Member, Origin, Parameter, ParameterList, Scan, Struct, Symbol,
    TemplateKind, TemplateParameter,
};
use names::{Meaning, Names};
use preprocess::Preprocessed;
use type_parser::{Declarator, TypeParser, qualified_name};
pub use types::{Scalar, TemplateArgument, Type, TypeKind};
use words::{Word, Words};

/// Scans the [text](crate::Source::text) of a source.
pub fn scan(text: &str) -> Scan {
    let source = Preprocessed::new(text);
    let mut found = scan_as_written(&source);
    if !found.unread_kernels.is_empty() || made::may_make_kernels(text, &source.words) {
        made::add_made_kernels(text, &mut found);
    }
    found
}

/// Scans with no macro expanded that has arguments.
fn scan_as_written(source: &Preprocessed<'_>) -> Scan {
    let mut scanner = Scanner {
        source,
        names: Names::default(),
        found: Scan::default(),
        kernel_entries: HashMap::new(),
        definitions: Vec::new(),
        read_markers: HashSet::new(),
        struct_indices: HashMap::new(),
        symbol_indices: HashMap::new(),
    };
    scanner.namespace(&source.words);
    scanner.add_overloads();
    scanner.note_unread_kernels();
    scanner.found.unclosed_brace = unclosed_brace(&source.words).map(|word| source.locate(word));
    scanner.found
}

fn unclosed_brace<'w, 'a>(words: &'w [Word<'a>]) -> Option<&'w Word<'a>> {
    let mut open = Vec::new();
    for word in words {
        match word.text {
            "{" | "}" if word.is_conditional() => return None,
            "{" => open.push(word),
            "}" => _ = open.pop()?,
            _ => {}
        }
    }
    open.first().copied()
}

struct Scanner<'s> {
    source: &'s Preprocessed<'s>,
    names: Names,
    found: Scan,
    kernel_entries: HashMap<String, KernelEntry>,
    /// Each definition of a kernel that could be renamed, with the offset after its name.
    definitions: Vec<(Kernel, usize)>,
    /// The offset of each word that marks a kernel whose declaration has been read.
    read_markers: HashSet<usize>,
    struct_indices: HashMap<String, usize>,
    symbol_indices: HashMap<String, usize>,
}

impl Scanner<'_> {
    fn namespace(&mut self, mut rest: &[Word<'_>]) {
        while !rest.is_empty() {
            if let Some((name, brace)) = scope_opening(rest) {
                if self.names.enter(&name) {
                    self.namespace(rest.inside(brace));
                    self.names.leave();
                }
                rest = rest.tail(rest.after(brace));
            } else if starts_with_call(rest) {
                rest = rest.tail(rest.after(1));
            } else if rest.text(0) == "{" {
                rest = rest.tail(rest.after(0));
            } else {
                self.declaration(&Declaration::take(&mut rest));
            }
        }
    }

    fn declaration(&mut self, declaration: &Declaration<'_, '_>) {
        let words = declaration.words;
        if words.has("__global__") {
            return self.kernel(declaration);
        }
        if declaration.is_function {
            return;
        }
        let (defined, rest) = self.record(declaration).unzip();
        let rest = rest.unwrap_or(words);
        if !matches!(declaration.header, Header::None) {
            return;
        }
        if words.has("typedef") || words.text(0) == "using" {
            self.alias(declaration, defined, rest);
        } else {
            self.symbols(words, defined, rest);
        }
    }

    /// Takes in a `typedef` or a `using`. Its type may have been `defined` just before `rest`.
    fn alias(&mut self, whole: &Declaration<'_, '_>, defined: Option<Type>, rest: &[Word<'_>]) {
        let words = whole.words;
        let parser = self.type_parser(&[]);
        let using = |name: Option<&Word<'_>>, ty| {
            let name = name.filter(|name| name.is_name());
            name.map(|name| (name.text.to_owned(), parser.declaration(ty).ty))
        };
        let aliases: Vec<_> = match (words.text(0), words.text(1), words.find("=")) {
            ("using", "namespace", _) => {
                if let Some((name, _)) = qualified_name(words.tail(2)) {
                    self.names.import(&name);
                }
                return;
            }
            ("using", _, Some(equals)) => {
                Vec::from_iter(using(words.get(1), words.tail(equals + 1)))
            }
            ("using", _, None) => Vec::from_iter(using(words.last(), words.tail(1))),
            _ => {
                let named =
                    |Declarator { name, ty }| name.map(|name: Word<'_>| (name.text.to_owned(), ty));
                parser.declarators(defined, rest).into_iter().filter_map(named).collect()
            }
        };
        let branch = words[0].branch;
        let is_divided = !words.is_all_in(branch);
        for (name, ty) in aliases {
            let qualified = self.names.qualify(&name);
            let names_itself = matches!(&ty.kind, TypeKind::Declared(it, _) if *it == qualified);
            if !names_itself && !is_divided {
                let is_conditional = words[0].is_conditional();
                self.found.aliases.push(Alias { name: qualified, ty: ty.clone(), is_conditional });
                self.names.declare(&name, Meaning::Alias(ty, branch));
            }
        }
    }

    /// Takes in the variables that `words` declare, if they are in device memory.
    fn symbols(&mut self, words: &[Word<'_>], defined: Option<Type>, rest: &[Word<'_>]) {
        let is_constant = words.has("__constant__");
        let is_on_device = is_constant || words.has("__device__") || words.has("__managed__");
        let is_elsewhere =
            words.find("extern").is_some_and(|at| words.text(at + 1) != "\"C\"") && !words.has("=");
        if !is_on_device || is_elsewhere || words.has("__shared__") {
            return;
        }
        let is_constexpr = words.has("constexpr");
        let is_divided = !rest.first().is_none_or(|first| words.is_all_in(first.branch));
        let mut initialiser = rest.iter().skip_while(|word| !matches!(word.text, "=" | "{"));
        let is_initialised_by_name =
            initialiser.any(|word| word.is_name() && !matches!(word.text, "nullptr" | "NULL"));
        for Declarator { name, ty } in self.type_parser(&[]).declarators(defined, rest) {
            let Some(name) = name else { continue };
            self.add_symbol(Symbol {
                name: self.names.qualify(name.text),
                location: self.source.locate(&name),
                is_const: ty.is_const || is_constexpr,
                ty,
                is_constant,
                is_initialised_by_name,
                is_conditional: name.is_conditional() || is_divided,
            });
        }
    }

    fn add_symbol(&mut self, symbol: Symbol) {
        let Some(&index) = self.symbol_indices.get(&symbol.name) else {
            self.symbol_indices.insert(symbol.name.clone(), self.found.symbols.len());
            return self.found.symbols.push(symbol);
        };
        let earlier = &mut self.found.symbols[index];
        earlier.is_conditional &= symbol.is_conditional;
        earlier.is_const |= symbol.is_const;
        if earlier.ty != symbol.ty {
            earlier.ty = Type::new(TypeKind::Unknown("a type that depends on an `#if`".to_owned()));
        }
    }

    fn template_of(&self, declaration: &Declaration<'_, '_>) -> Vec<TemplateParameter> {
        match declaration.header {
            Header::Template(words) => self.type_parser(&[]).template_parameters(words),
            Header::Unclosed => vec![TemplateParameter::OTHER],
            Header::None | Header::Instantiation => Vec::new(),
        }
    }

    fn type_parser<'p>(&'p self, template: &'p [TemplateParameter]) -> TypeParser<'p> {
        TypeParser { names: &self.names, conditions: &self.source.conditions, template }
    }
}

/// The name of the namespace or `extern "C"` block that `words` start with, and the index of its `{`.
fn scope_opening(words: &[Word<'_>]) -> Option<(String, usize)> {
    let (name, brace) = match (words.text(0), words.text(1)) {
        ("extern", "\"C\"" | "\"C++\"") => (String::new(), 2),
        ("inline", "namespace") => (String::new(), 2 + usize::from(words.is_name(2))),
        ("namespace", _) => {
            let start = words.after_attributes(1);
            let (name, length) = qualified_name(words.tail(start)).unwrap_or_default();
            (name, words.after_attributes(start + length))
        }
        _ => return None,
    };
    (words.text(brace) == "{").then_some((name, brace))
}
