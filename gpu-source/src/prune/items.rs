//! Cuts a source into declarations, and says for each what makes it needed.

use std::collections::HashSet;
use std::ops::Range;

use super::declaration::Declaration;
use super::graph::{Graph, Need};
use super::mentions::Names;
use super::words::Words;

/// How deep classes are followed into each other. One that lies deeper is kept or dropped whole.
const MAX_CLASS_DEPTH: usize = 16;

const DEVICE_MEMORY: [&str; 3] = ["__device__", "__constant__", "__managed__"];

/// A run of words that stays if its item does. A source's parts cover it, in order.
pub(super) struct Part {
    pub words: Range<usize>,
    pub item: usize,
    /// For a function's body, the item of its heading, which needs a `;` if it stays alone.
    pub heading: Option<usize>,
    /// Whether it is marked as code for the device.
    pub is_for_device: bool,
}

/// The class whose members are being read.
#[derive(Clone, Copy)]
struct Class<'w> {
    name: &'w str,
    item: usize,
    /// The item that is kept if anything depends on the class's data.
    data: usize,
    depth: usize,
}

pub(super) struct Outline<'s, 'w> {
    words: &'s Words<'w>,
    names: Names<'w>,
    classes: HashSet<&'w str>,
    pub graph: Graph<'w>,
    pub parts: Vec<Part>,
    pub has_kernels: bool,
}

impl<'s, 'w> Outline<'s, 'w> {
    pub fn new(words: &'s Words<'w>, supplied: HashSet<&'w str>) -> Self {
        let (declared, types, host_types, classes, graph, parts) = Default::default();
        let names = Names { supplied, declared, types, host_types };
        let mut outline = Self { words, names, classes, graph, parts, has_kernels: false };
        let mut index = 0;
        while index < words.len() {
            index = outline.next(index..words.len(), None).0;
        }
        outline
    }

    /// Takes in what `range` starts with. Gives the index after that, and whether it is data that
    /// only the host can hold.
    fn next(&mut self, range: Range<usize>, class: Option<Class<'w>>) -> (usize, bool) {
        if let Some(end) = self.frame_end(range.start).filter(|end| *end <= range.end) {
            let item = self.graph.add(class.map(|class| class.item), vec![Need::Root]);
            self.push(range.start..end, item, true);
            return (end, false);
        }
        let declaration = Declaration::read(self.words, range);
        let is_function = declaration.parameters.is_some() || declaration.body.is_some();
        let is_host_data = if is_function && !self.is_data(&declaration) {
            self.function(&declaration, class);
            false
        } else {
            self.type_or_variable(&declaration, class)
        };
        self.names.declared.extend(declaration.names.iter().map(|name| self.words.text(*name)));
        (declaration.words.end, is_host_data)
    }

    /// The end of what starts at `index`, if it frames declarations and is not one itself.
    fn frame_end(&mut self, index: usize) -> Option<usize> {
        let words = self.words;
        match (words.text(index), words.text(index + 1)) {
            ("}" | ";", _) => Some(index + 1),
            ("public" | "protected" | "private", ":") => Some(index + 2),
            ("_Pragma" | "__pragma", "(") => Some(words.after(index + 1)),
            ("extern", "\"C\"" | "\"C++\"") if words.text(index + 2) == "{" => Some(index + 3),
            ("namespace", _) | ("inline", "namespace") => {
                let mut rest = words.outer(index..words.len());
                let end = rest.find(|it| matches!(words.text(*it), "{" | "}" | "=" | ";"))?;
                let is_block = words.text(end) == "{";
                self.names.declared.extend((index..end).map(|it| words.text(it)));
                is_block.then_some(end + 1)
            }
            _ => None,
        }
    }

    /// Whether parentheses after its name hold an initialiser, a type's parameters or a condition.
    fn is_data(&self, declaration: &Declaration) -> bool {
        let marks =
            ["typedef", "using", "__constant__", "__managed__", "static_assert", "_Static_assert"];
        declaration.body.is_none() && marks.iter().any(|word| declaration.has(self.words, word))
    }

    fn function(&mut self, declaration: &Declaration, class: Option<Class<'w>>) {
        let words = self.words;
        let has = |word| declaration.has(words, word);
        let is_kernel = has("__global__");
        let is_for_device = is_kernel || has("__device__");
        let (head, end) = (declaration.head(), declaration.words.end);
        let owner = self.owner(declaration).filter(|_| class.is_none());
        let is_host_only = !is_for_device
            && (has("__host__") || self.names.is_for_host(words, head.clone()))
            // The class's layout depends on whether it has one.
            && !has("virtual");
        let has_host_body = !is_for_device && self.names.is_for_host(words, head.end..end);
        let is_instantiation = (has("template") && !has("<")) || has("extern") && has("template");

        let mut names = declaration.names.iter().map(|name| words.text(*name));
        let member = self.member_name(declaration, class.map(|class| class.name).or(owner));
        let reasons = match (class, owner) {
            _ if declaration.is_malformed => vec![Need::Root],
            _ if is_kernel && declaration.body.is_some() => vec![Need::Root],
            _ if is_kernel => names.flat_map(|it| [Need::Kernel(it), Need::Name(it)]).collect(),
            _ if is_host_only || is_instantiation => Vec::new(),
            (None, Some(_)) if has_host_body => Vec::new(),
            (None, Some(class)) => vec![Need::Definition { class, member }],
            (Some(_), _) if member.is_empty() || has("virtual") || has("override") => {
                vec![Need::Root]
            }
            (Some(_), _) => names.map(Need::Member).collect(),
            _ if declaration.operator.is_some() => self.operands(head.clone()),
            _ if is_for_device => names.map(Need::Name).collect(),
            _ => names
                .next_back()
                .map(Need::Global)
                .into_iter()
                .chain(names.map(Need::Global))
                .collect(),
        };
        let parent = class.map(|class| if has("static") { class.item } else { class.data });
        let item = self.graph.add(parent, reasons);

        let kept = if has_host_body { head.clone() } else { declaration.words.clone() };
        let mut needs = self.names.needs(words, kept.clone(), &declaration.names);
        needs.extend(class.map(|class| Need::Definition { class: class.name, member }));
        if is_kernel && declaration.body.is_some() {
            self.has_kernels = true;
            needs.extend(declaration.names.iter().map(|name| Need::Kernel(words.text(*name))));
        }
        self.graph.link(Need::Item(item), needs);
        self.push(kept, item, is_for_device);
        if has_host_body {
            let body = self.graph.add(None, Vec::new());
            self.graph.link(Need::Item(body), self.names.needs(words, head.end..end, &[]));
            let part =
                Part { words: head.end..end, item: body, heading: Some(item), is_for_device };
            self.parts.push(part);
        }
    }

    /// The name of a member function; empty for those that are called without one.
    fn member_name(&self, declaration: &Declaration, class: Option<&str>) -> &'w str {
        let name = declaration.names.last().map_or("", |name| self.words.text(*name));
        if declaration.operator.is_some() || class == Some(name) { "" } else { name }
    }

    /// The class in `Class::name` or `Class<T>::name`, for a member that is defined outside it.
    fn owner(&self, declaration: &Declaration) -> Option<&'w str> {
        let words = self.words;
        let name = declaration.operator.or(declaration.names.last().copied())?;
        let before: Vec<_> =
            words.outer(declaration.words.start..name).map(|it| words.text(it)).collect();
        let ([.., class, "<", "::"] | [.., class, "::"]) =
            *before.strip_suffix(&["~"]).unwrap_or(&before)
        else {
            return None;
        };
        self.classes.contains(class).then_some(class)
    }

    /// An operator has no name, so it is needed with any class in its heading, or else always.
    fn operands(&self, head: Range<usize>) -> Vec<Need<'w>> {
        let names = head.map(|index| self.words.text(index));
        let classes: Vec<_> =
            names.filter(|it| self.classes.contains(it)).map(Need::Whole).collect();
        if classes.is_empty() { vec![Need::Root] } else { classes }
    }

    /// Gives whether it is data that only the host can hold.
    fn type_or_variable(&mut self, declaration: &Declaration, class: Option<Class<'w>>) -> bool {
        let words = self.words;
        let has = |word| declaration.has(words, word);
        let all = declaration.words.clone();
        let is_enum = has("enum");
        let members = declaration.members.map(|open| open + 1..words.after(open) - 1);
        let mut names: Vec<_> = declaration.names.iter().map(|name| words.text(*name)).collect();
        if let Some(members) = members.clone().filter(|_| is_enum) {
            let first = words.outer(members).filter(|it| matches!(words.before(*it), "{" | ","));
            names.extend(first.map(|index| words.text(index)));
        }
        let depth = class.map_or(0, |class| class.depth + 1);
        let members = members.filter(|_| !is_enum && depth < MAX_CLASS_DEPTH);
        let head = if members.is_some() { declaration.head() } else { all.clone() };
        let mut is_for_host = self.names.is_for_host(words, head.clone());

        let is_alias = has("typedef") || has("using") || has("namespace");
        let has_declarator = match declaration.members {
            Some(open) => declaration.names.last().is_none_or(|last| *last > open),
            None => {
                declaration.class_key.is_none()
                    || !matches!(
                        words.text(all.end.wrapping_sub(3)),
                        "struct" | "class" | "union" | "enum"
                    )
            }
        };
        let is_variable = !is_alias && has_declarator && !(is_enum && declaration.names.is_empty());
        let is_field = is_variable && class.is_some() && !has("static");
        let is_on_device = DEVICE_MEMORY.iter().any(|word| has(word));
        let is_constant = (has("const") || has("constexpr")) && !is_for_host;
        let owner = self.owner(declaration).filter(|_| class.is_none() && is_variable);
        let by_name = |need: fn(&'w str) -> Need<'w>| names.iter().copied().map(need).collect();
        let mut reasons: Vec<_> = match class {
            _ if declaration.is_malformed || has("__global__") => vec![Need::Root],
            _ if has("static_assert") || has("_Static_assert") || has("friend") => {
                if is_for_host {
                    Vec::new()
                } else {
                    vec![Need::Root]
                }
            }
            _ if has("using") && has("namespace") => {
                let is_there = all
                    .clone()
                    .skip(2)
                    .all(|it| !words.is_name(it) || self.names.is_known(words.text(it)));
                if is_there { vec![Need::Root] } else { Vec::new() }
            }
            _ if has("template") && !has("<") || has("extern") && has("template") => Vec::new(),
            Some(class) if is_field && declaration.members.is_none() => {
                vec![Need::Item(class.data)]
            }
            Some(_) => by_name(Need::Member),
            None if is_on_device && !has("constexpr") && !has("extern") => vec![Need::Root],
            None if is_on_device && has("\"C\"") => vec![Need::Root],
            None if owner.is_some() => Vec::from_iter(
                owner.zip(names.last()).map(|(class, member)| Need::Definition { class, member }),
            ),
            // It may be a `using` of an operator, or no C++ at all, which is for the compiler to say.
            None if names.is_empty() && !is_for_host => vec![Need::Root],
            None if is_variable
                && declaration.members.is_none()
                && !is_constant
                && !is_on_device
                && !has("__shared__") =>
            {
                by_name(Need::Global)
            }
            None => by_name(Need::Name),
        };
        // `using Base::Base` and `using Base::operator=` bring in what is called without a name.
        let is_inherited = has("using") && !has("=") || declaration.operator.is_some();
        let with_data =
            class.filter(|_| is_field || is_inherited).map(|class| Need::Item(class.data));
        reasons.extend(with_data.filter(|_| !has("friend") && !has("static_assert")));
        let item = self.graph.add(class.map(|class| class.item), reasons);
        let definitions = class.iter().flat_map(|class| {
            names.iter().map(|member| Need::Definition { class: class.name, member })
        });
        self.graph.link(Need::Item(item), definitions);

        if !is_variable || declaration.members.is_some() {
            let types = declaration
                .names
                .iter()
                .filter(|it| is_alias || declaration.members.is_none_or(|open| **it < open));
            self.names.types.extend(types.map(|name| words.text(*name)));
        }
        match members {
            Some(members) => {
                let mut whole: Vec<_> = by_name(Need::Whole);
                whole.extend(with_data);
                whole.extend((is_on_device || names.is_empty()).then_some(Need::Root));
                let data = self.graph.add(Some(item), whole);
                let name = names.first().copied().unwrap_or_default();
                is_for_host |= self.class(declaration, members, Class { name, item, data, depth });
            }
            None => {
                // A `using` asks for the very name that it declares.
                let declared = if has("using") && !has("=") { &[] } else { &declaration.names[..] };
                let needs = if has("friend") {
                    Vec::new()
                } else {
                    self.names.needs(words, all.clone(), declared)
                };
                self.graph.link(Need::Item(item), needs);
                self.push(all, item, is_on_device);
            }
        }
        if class.is_none() && (is_alias || declaration.members.is_some()) {
            for name in names {
                if is_for_host {
                    self.names.host_types.insert(name)
                } else {
                    self.names.host_types.remove(name)
                };
            }
        }
        is_field && is_for_host
    }

    /// Takes in the parts of a class. Gives whether it holds data of the host's.
    fn class(
        &mut self,
        declaration: &Declaration,
        members: Range<usize>,
        class: Class<'w>,
    ) -> bool {
        let words = self.words;
        self.classes.insert(class.name);
        let (head, tail) =
            (declaration.words.start..members.start, members.end..declaration.words.end);
        // A class that is only a scope needs its bases only as scopes.
        let bases = words.outer(declaration.bases.unwrap_or(head.end)..head.end);
        let bases: Vec<_> = bases.filter(|index| words.is_name(*index)).collect();
        let base_names = || bases.iter().map(|base| words.text(*base));
        self.graph.link(
            Need::Item(class.item),
            base_names().flat_map(|it| [Need::Name(it), Need::Member(it)]),
        );
        self.graph.link(Need::Item(class.data), base_names().map(Need::Whole));
        let mut skipped = [&declaration.names[..], &bases].concat();
        skipped.sort_unstable();
        for part in [&head, &tail] {
            self.graph
                .link(Need::Item(class.item), self.names.needs(words, part.clone(), &skipped));
        }

        self.push(head, class.item, true);
        let (mut index, mut holds_host_data) = (members.start, false);
        while index < members.end {
            let (next, is_host_data) = self.next(index..members.end, Some(class));
            (index, holds_host_data) = (next, holds_host_data || is_host_data);
        }
        self.push(tail, class.item, true);
        holds_host_data
    }

    fn push(&mut self, words: Range<usize>, item: usize, is_for_device: bool) {
        if !words.is_empty() {
            self.parts.push(Part { words, item, heading: None, is_for_device });
        }
    }
}
