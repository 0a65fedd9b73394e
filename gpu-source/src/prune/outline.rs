//! Cuts a source into declarations, and puts each in the graph as an item.
//!
//! A class's members are items of their own, so that a class can lose its host functions, and can
//! lose its data where kernels use it only as a scope.

use std::ops::Range;

use super::constants::Constants;
use super::declaration::{Declaration, frame_end};
use super::graph::{Graph, Need};
use super::names::Names;
use super::words::Words;

/// A run of words that stays if its item does. A source's parts cover it, in order.
pub(super) struct Part {
    pub words: Range<usize>,
    pub item: usize,
    /// For a function's body, the item of its heading, which needs a `;` if it stays alone.
    pub heading: Option<usize>,
    /// Whether it is a function or a variable that is not marked as the device's.
    pub is_host_code: bool,
}

/// The class whose members are being read.
#[derive(Clone, Copy)]
pub(super) struct Class<'w> {
    pub name: &'w str,
    pub item: usize,
    /// The item that is kept if anything depends on the class's data.
    pub data: usize,
    /// How many classes it lies in.
    pub depth: usize,
}

pub(super) struct Outline<'s, 'w> {
    pub words: &'s Words<'w>,
    pub names: Names<'w>,
    pub constants: Constants<'w>,
    pub graph: Graph<'w>,
    pub parts: Vec<Part>,
    pub has_kernels: bool,
}

impl<'s, 'w> Outline<'s, 'w> {
    pub fn new(words: &'s Words<'w>, names: Names<'w>) -> Self {
        let (constants, graph, parts) = Default::default();
        let mut outline = Self { words, names, constants, graph, parts, has_kernels: false };
        outline.scope(0..words.len(), None);
        outline
    }

    /// Takes in the declarations in `range`. Gives whether a field among them has a host's type.
    pub fn scope(&mut self, mut range: Range<usize>, class: Option<Class<'w>>) -> bool {
        let mut has_host_field = false;
        while !range.is_empty() {
            if let Some(end) = frame_end(self.words, range.clone()) {
                let namespaces = self.words.outer(range.start..end);
                self.names.declared.extend(namespaces.map(|index| self.words.text(index)));
                let item = self.graph.add(class.map(|class| class.item), vec![Need::Root]);
                self.push(range.start..end, item, false);
                range.start = end;
                continue;
            }
            let declaration = Declaration::read(self.words, range.clone());
            let may_be_field =
                class.is_some_and(|it| declaration.may_be_field(self.words, it.name));
            if declaration.is_function(self.words) && !may_be_field {
                self.function(&declaration, class);
            } else {
                has_host_field |= self.type_or_variable(&declaration, class);
            }
            self.names.declared.extend(declaration.names.iter().map(|it| self.words.text(*it)));
            range.start = declaration.words.end;
        }
        has_host_field
    }

    /// The class in `Class::name` or `Class<T>::name`, for a member that is defined outside it.
    pub fn owner(&self, declaration: &Declaration) -> Option<&'w str> {
        let name = declaration.operator.or(declaration.names.last().copied())?;
        let before = self.words.outer(declaration.words.start..name).map(|it| self.words.text(it));
        let before: Vec<_> = before.filter(|word| !matches!(*word, "~" | "<")).collect();
        let [.., class, "::"] = before[..] else { return None };
        self.names.classes.contains(class).then_some(class)
    }

    /// Makes the keeping of `item` ask for what `range` mentions, less the names `declared` there.
    pub fn link(&mut self, item: usize, range: Range<usize>, declared: &[usize]) {
        self.graph.link(Need::Item(item), self.names.needs(self.words, range, declared));
    }

    pub fn push(&mut self, words: Range<usize>, item: usize, is_host_code: bool) {
        if !words.is_empty() {
            self.parts.push(Part { words, item, heading: None, is_host_code });
        }
    }
}
