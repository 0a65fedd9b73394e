//! Checks a launch's arguments against the types that the compiler saw.
//!
//! Comparing layouts allocates, so each parameter remembers the Rust types that it has accepted.

use std::any::TypeId;
use std::sync::OnceLock;

use gpu_source::{Layout, Shape};

use super::{Access, ArgKind, RawArg};
use crate::compile::{Hidden, Param, mismatch};
use crate::error::arguments_too_large;
use crate::lock::Lock;

pub(crate) struct Parameter {
    pub name: String,
    pub layout: Layout,
    /// Nearly every parameter only ever meets one type, and finding that takes no lock.
    usual: OnceLock<TypeId>,
    others: Lock<Vec<TypeId>>,
}

impl Parameter {
    #[inline]
    fn knows(&self, argument: &RawArg<'_>) -> bool {
        self.usual.get() == Some(&argument.key)
            || matches!(argument.kind, ArgKind::Packed(_)) && argument.size == self.layout.size
    }

    /// Why `argument` cannot be passed here, if it cannot.
    fn refuse(&self, argument: &RawArg<'_>) -> Option<String> {
        if self.knows(argument) || self.others.lock().contains(&argument.key) {
            return None;
        }
        if let ArgKind::Packed(_) = argument.kind {
            let Layout { name, size, .. } = &self.layout;
            return Some(format!("it has {} bytes, and `{name}` has {size}", argument.size));
        }
        let reason = mismatch(&self.as_passed(argument), &self.layout);
        if reason.is_none() && self.usual.set(argument.key).is_err() {
            self.others.lock().push(argument.key);
        }
        reason
    }

    /// Memory goes as a span to a parameter that is one, and otherwise as a pointer.
    fn as_passed(&self, argument: &RawArg<'_>) -> Layout {
        let layout = (argument.layout)();
        let ArgKind::Memory(Access { write: mutable, .. }) = argument.kind else { return layout };
        let name = format!("&{}[{}]", if mutable { "mut " } else { "" }, layout.name);
        let (item, word) = (Box::new(layout), size_of::<usize>());
        match self.layout.shape {
            Shape::Span { .. } => Layout::new(name, 2 * word, word, Shape::Span { item, mutable }),
            _ => Layout::new(name, word, word, Shape::Pointer { item: Some(item), mutable }),
        }
    }
}

pub(crate) struct Signature {
    pub parameters: Box<[Parameter]>,
    /// The size of the argument block, and how much of that is the hidden argument's.
    bytes: usize,
    hidden_bytes: usize,
}

impl Signature {
    pub fn new(params: &[Param], instrumented: bool) -> Self {
        let hidden_bytes = if instrumented { size_of::<Hidden>() } else { 0 };
        let place = |end: usize, param: &Param| {
            end.next_multiple_of(param.layout.align.max(1)) + param.layout.size
        };
        let parameter = |param: &Param| Parameter {
            name: param.name.clone(),
            layout: param.layout.clone(),
            usual: OnceLock::new(),
            others: Lock::default(),
        };
        Self {
            parameters: params.iter().map(parameter).collect(),
            bytes: params.iter().fold(hidden_bytes, place),
            hidden_bytes,
        }
    }

    /// Whether `arguments` are of the types that have passed before.
    #[inline]
    pub fn knows(&self, arguments: &[RawArg<'_>]) -> bool {
        let mut pairs = self.parameters.iter().zip(arguments);
        arguments.len() == self.parameters.len()
            && pairs.all(|(parameter, argument)| parameter.knows(argument))
    }

    /// Why `kernel` cannot be launched with `arguments` on a device that takes `most_bytes`.
    #[cold]
    pub fn refuse(
        &self,
        kernel: &str,
        arguments: &[RawArg<'_>],
        most_bytes: usize,
    ) -> Option<String> {
        if arguments.len() != self.parameters.len() || self.bytes > most_bytes {
            return Some(self.refuse_list(kernel, arguments.len(), most_bytes));
        }
        arguments
            .iter()
            .enumerate()
            .find_map(|(index, argument)| self.refuse_one(kernel, index, argument))
    }

    pub fn refuse_one(&self, kernel: &str, index: usize, argument: &RawArg<'_>) -> Option<String> {
        let parameter = &self.parameters[index];
        let reason = parameter.refuse(argument)?;
        let name = if parameter.name.is_empty() {
            String::new()
        } else {
            format!(" (`{}`)", parameter.name)
        };
        Some(format!("wrong argument {}{name} for kernel `{kernel}`: {reason}", index + 1))
    }

    #[cold]
    fn refuse_list(&self, kernel: &str, given: usize, most_bytes: usize) -> String {
        if self.bytes > most_bytes {
            let (asked, limit) =
                (self.bytes - self.hidden_bytes, most_bytes.saturating_sub(self.hidden_bytes));
            return arguments_too_large(kernel, asked, limit);
        }
        let declared = self.parameters.iter().map(|parameter| {
            format!("{} {}", parameter.layout.name, parameter.name).trim_end().to_owned()
        });
        let declared = declared.collect::<Vec<_>>().join(", ");
        format!(
            "kernel `{kernel}` takes {} arguments ({declared}), but was given {given}",
            self.parameters.len()
        )
    }
}
