//! What makes a type, a variable or a `using` needed.

use std::ops::Range;

use super::declaration::Declaration;
use super::graph::Need;
use super::outline::{Class, Outline};

/// How deep classes are followed into each other. One that lies deeper is kept or dropped whole.
const MAX_CLASS_DEPTH: usize = 16;

/// What a declaration is, if it is no function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A `static_assert`, which guards the kernels as much as the host.
    Assertion,
    Friend,
    /// `using namespace`.
    Import,
    /// `using space::name`, which asks for the very name that it declares.
    Using,
    /// A class, an enumeration or an alias.
    Type,
    /// A member that each object of a class has.
    Field,
    /// A variable that the host can reach by name.
    Symbol,
    /// A variable that kernels may read under nvcc too.
    Constant,
    /// Any other variable.
    Global,
}

impl<'w> Outline<'_, 'w> {
    /// Gives whether it is a field that has a host's type.
    pub(super) fn type_or_variable(
        &mut self,
        declaration: &Declaration,
        class: Option<Class<'w>>,
    ) -> bool {
        let words = self.words;
        let kind = self.kind(declaration, class.is_some());
        let mut names: Vec<_> = self.declared(declaration).collect();
        let mut members = declaration.members.map(|open| open + 1..words.after(open) - 1);
        if let Some(list) = members.take_if(|_| declaration.has(words, "enum")) {
            let enumerators = words.outer(list).filter(|it| matches!(words.before(*it), "{" | ","));
            names.extend(enumerators.map(|index| words.text(index)));
        }
        let depth = class.map_or(0, |class| class.depth + 1);
        let members = members.filter(|_| depth < MAX_CLASS_DEPTH);
        let all = declaration.words.clone();
        let head = if members.is_some() { declaration.head() } else { all.clone() };
        let mut is_for_host = self.names.is_for_host(words, head);

        let mut reasons = self.reasons(declaration, kind, &names, class, is_for_host);
        // `using Base::Base` and `using Base::operator=` bring in what is called without a name.
        let with_data = class.filter(|_| matches!(kind, Kind::Field | Kind::Using));
        let with_data = with_data.map(|class| Need::Item(class.data));
        reasons.extend(with_data);
        let item = self.graph.add(class.map(|class| class.item), reasons);
        if let Some(Class { name: class, .. }) = class {
            let definitions = names.iter().map(|member| Need::Definition { class, member });
            self.graph.link(Need::Item(item), definitions);
        }
        if kind == Kind::Constant && class.is_none() {
            self.constants.add(words, declaration);
        }
        if kind == Kind::Type {
            self.names.types.extend(self.declared(declaration).collect::<Vec<_>>());
        }

        if let Some(members) = members {
            let mut uses: Vec<_> = names.iter().copied().map(Need::Whole).collect();
            uses.extend(with_data);
            uses.extend((kind == Kind::Symbol || names.is_empty()).then_some(Need::Root));
            let data = self.graph.add(Some(item), uses);
            let name = names.first().copied().unwrap_or_default();
            is_for_host |= self.class(declaration, members, Class { name, item, data, depth });
        } else {
            match kind {
                Kind::Friend => {}
                Kind::Using => self.link(item, all.clone(), &[]),
                _ => self.link(item, all.clone(), &declaration.names),
            }
            self.push(all, item, is_for_host || kind == Kind::Global);
        }
        let is_defined = declaration.members.is_some() || declaration.class_key.is_none();
        if kind == Kind::Type && class.is_none() && is_defined {
            self.names.is_host_type.extend(names.iter().map(|name| (*name, is_for_host)));
        }
        kind == Kind::Field && is_for_host
    }

    fn kind(&self, declaration: &Declaration, is_in_class: bool) -> Kind {
        let words = self.words;
        let has = |word| declaration.has(words, word);
        let is_on_device = has("__device__") || has("__constant__") || has("__managed__");
        let is_elsewhere = has("extern") && !has("\"C\"") && !has("=");
        let declares_object = match (declaration.members, declaration.names.last()) {
            (Some(open), Some(name)) => *name > open,
            // The members of a nameless union are fields, and those of an enumeration are not.
            (Some(_), None) => !has("enum"),
            (None, name) => name.is_none_or(|name| !words.is_class_key(name.wrapping_sub(1))),
        };
        match () {
            () if has("static_assert") || has("_Static_assert") => Kind::Assertion,
            () if has("friend") => Kind::Friend,
            () if has("using") && has("namespace") => Kind::Import,
            () if has("using") && !has("=") => Kind::Using,
            () if has("typedef") || has("using") || has("namespace") || !declares_object => {
                Kind::Type
            }
            () if is_in_class && !has("static") => Kind::Field,
            () if is_on_device && !has("constexpr") && !is_elsewhere => Kind::Symbol,
            () if is_on_device || has("const") || has("constexpr") || has("__shared__") => {
                Kind::Constant
            }
            () => Kind::Global,
        }
    }

    fn reasons(
        &self,
        declaration: &Declaration,
        kind: Kind,
        names: &[&'w str],
        class: Option<Class<'w>>,
        is_for_host: bool,
    ) -> Vec<Need<'w>> {
        let words = self.words;
        let by_name = |need: fn(&'w str) -> Need<'w>| names.iter().copied().map(need).collect();
        let always_if = |condition: bool| Vec::from_iter(condition.then_some(Need::Root));
        let defines_type = declaration.members.is_some();
        let owner = self.owner(declaration).filter(|_| class.is_none() && !defines_type);
        match (kind, owner) {
            _ if declaration.is_malformed || declaration.has(words, "__global__") => {
                always_if(true)
            }
            _ if declaration.is_instantiation(words) => Vec::new(),
            (Kind::Assertion | Kind::Friend, _) => always_if(!is_for_host),
            (Kind::Import, _) => {
                let mut path = declaration.words.clone().skip(2).filter(|it| words.is_name(*it));
                always_if(path.all(|index| self.names.is_known(words.text(index))))
            }
            (Kind::Field, _) if !defines_type => Vec::new(),
            _ if class.is_some() => by_name(Need::Member),
            (Kind::Symbol, _) => always_if(true),
            (Kind::Constant | Kind::Global, Some(class)) => {
                names.iter().map(|member| Need::Definition { class, member }).collect()
            }
            // A library's trait, such as `numeric_limits`, may be read by the library alone.
            (Kind::Type, _)
                if defines_type && self.specialises_library(declaration) && !is_for_host =>
            {
                [by_name(Need::Name), self.operands(declaration)].concat()
            }
            // It may be the `using` of an operator, or no C++ at all, which the compiler will say.
            _ if names.is_empty() => always_if(!is_for_host),
            (Kind::Global, _) if !defines_type => by_name(Need::Global),
            (Kind::Constant, _) if is_for_host => by_name(Need::Global),
            _ => by_name(Need::Name),
        }
    }

    fn specialises_library(&self, declaration: &Declaration) -> bool {
        declaration.names.first().is_some_and(|&name| {
            self.words.text(name + 1) == "<" && self.names.supplied.contains(self.words.text(name))
        })
    }

    /// Takes in the parts of a class. Gives whether it has a field of a host's type.
    fn class(
        &mut self,
        declaration: &Declaration,
        members: Range<usize>,
        class: Class<'w>,
    ) -> bool {
        let words = self.words;
        self.names.classes.insert(class.name);
        self.names.types.insert(class.name);
        let head = declaration.words.start..members.start;
        let tail = members.end..declaration.words.end;
        // A class that is only a scope needs its bases only as scopes.
        let bases = words.outer(declaration.bases.unwrap_or(head.end)..head.end);
        let mut own: Vec<_> = bases.filter(|index| words.is_name(*index)).collect();
        for base in own.iter().map(|index| words.text(*index)) {
            self.graph.link(Need::Item(class.item), [Need::Name(base), Need::Member(base)]);
            self.graph.link(Need::Item(class.data), [Need::Whole(base)]);
        }
        own.extend(&declaration.names);
        crate::sort::by(&mut own, Ord::cmp);
        self.link(class.item, head.clone(), &own);
        self.link(class.item, tail.clone(), &own);

        self.push(head, class.item, false);
        let has_host_field = self.scope(members, Some(class));
        self.push(tail, class.item, false);
        has_host_field
    }
}
