//! Which declarations stay: a graph from what is kept to the names that it mentions, and from those
//! to their declarations.

use std::collections::{HashMap, HashSet};

/// Something that kept code asks for. Scopes are not told apart, so a name stands for all that
/// have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Need<'w> {
    /// A name, in any place at all.
    Member(&'w str),
    /// A name that does not follow a `.` or a `->`.
    Name(&'w str),
    /// Such a name that is no local variable's either.
    Global(&'w str),
    /// A class as a type, and not merely as the scope in `Class::name`.
    Whole(&'w str),
    /// The declarations of a kernel that is defined.
    Kernel(&'w str),
    /// The definition of a class's member, whose declaration is kept.
    Definition { class: &'w str, member: &'w str },
    /// The item with this number.
    Item(usize),
    /// What is needed whatever the kernels are.
    Root,
}

impl<'w> Need<'w> {
    /// All that a name may ask for, where nothing is known of its place.
    pub fn all(name: &'w str) -> [Self; 4] {
        [Self::Member(name), Self::Name(name), Self::Global(name), Self::Whole(name)]
    }

    /// Its name, if it is a [`Name`](Self::Name).
    pub fn name(&self) -> Option<&'w str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}

/// Items, each of which is kept or dropped as one.
#[derive(Default)]
pub(super) struct Graph<'w> {
    /// What each need leads to.
    edges: HashMap<Need<'w>, Vec<Need<'w>>>,
    /// For an item, and for its twin that stands for its own needs being met: the other of the two
    /// that it waits for, and the item that both let in.
    pairs: HashMap<usize, Vec<(usize, usize)>>,
    items: usize,
}

impl<'w> Graph<'w> {
    /// Adds an item that is kept once `parent` is, and any of `reasons` is needed.
    pub fn add(&mut self, parent: Option<usize>, reasons: Vec<Need<'w>>) -> usize {
        let wanted = self.items;
        self.items += 1;
        for reason in reasons {
            self.edges.entry(reason).or_default().push(Need::Item(wanted));
        }
        let Some(parent) = parent else { return wanted };
        let item = self.add(None, Vec::new());
        self.pairs.entry(parent).or_default().push((wanted, item));
        self.pairs.entry(wanted).or_default().push((parent, item));
        self.link(Need::Item(item), [Need::Item(parent)]);
        item
    }

    /// Makes `needs` follow from `cause`.
    pub fn link(&mut self, cause: Need<'w>, needs: impl IntoIterator<Item = Need<'w>>) {
        self.edges.entry(cause).or_default().extend(needs);
    }

    /// All that follows from [`Need::Root`].
    pub fn reached(&self) -> HashSet<Need<'w>> {
        let (mut reached, mut pending) = (HashSet::new(), vec![Need::Root]);
        while let Some(need) = pending.pop() {
            if !reached.insert(need) {
                continue;
            }
            pending.extend(self.edges.get(&need).into_iter().flatten());
            if let Need::Item(item) = need {
                let pairs = self.pairs.get(&item).into_iter().flatten();
                let complete = pairs.filter(|(other, _)| reached.contains(&Need::Item(*other)));
                pending.extend(complete.map(|(_, both)| Need::Item(*both)));
            }
        }
        reached
    }
}
