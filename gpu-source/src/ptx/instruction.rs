//! One instruction, cut into its parts, and the choice of the function that translates it.

use super::registers::Registers;
use super::types::Type;
use super::{arithmetic, convert, memory, video, warp};

/// The tokens of one operand.
pub(super) type Operand<'i> = &'i [&'i str];

/// An instruction that is being translated. Each function that does so takes the modifiers that
/// it understands, and one that is left over makes the instruction an error.
pub(super) struct Instruction<'i, 'r, 's> {
    pub opcode: &'i str,
    pub modifiers: Vec<&'i str>,
    pub types: Vec<Type>,
    pub operands: Vec<Operand<'i>>,
    pub registers: &'r mut Registers<'s>,
}

impl<'i, 'r, 's> Instruction<'i, 'r, 's> {
    /// Its C++ statements; `None` if it is not supported.
    pub fn translate(
        name: &'i str,
        operands: &'i [&'i str],
        registers: &'r mut Registers<'s>,
    ) -> Option<String> {
        let mut parts = name.split('.');
        let opcode = parts.next()?;
        let types = parts.clone().filter_map(Type::named).collect();
        let modifiers = parts.filter(|part| Type::named(part).is_none()).collect();
        let mut it = Self { opcode, modifiers, types, operands: split(operands), registers };
        let code = match opcode {
            "addc" | "subc" | "madc" => arithmetic::carrying(&mut it),
            "add" | "sub" | "mad" if it.modifiers.contains(&"cc") => arithmetic::carrying(&mut it),
            "setp" | "set" => arithmetic::compare(&mut it),
            "mov" => convert::copy(&mut it),
            "cvt" => convert::convert(&mut it),
            "cvta" => memory::convert_address(&mut it),
            "ld" | "ldu" => memory::load(&mut it),
            "st" => memory::store(&mut it),
            "cp" => memory::copy(&mut it),
            "atom" | "red" => memory::atomic(&mut it),
            "membar" | "fence" => memory::fence(&mut it),
            "prefetch" | "prefetchu" | "createpolicy" | "griddepcontrol" => memory::hint(&mut it),
            "shfl" => warp::shuffle(&mut it),
            "vote" | "redux" | "activemask" => warp::poll(&mut it),
            "bar" | "barrier" | "nanosleep" | "trap" | "brkpt" => warp::control(&mut it),
            "dp4a" | "dp2a" => video::dot(&mut it),
            _ if opcode.starts_with('v') && opcode.ends_with(['2', '4']) => video::packed(&mut it),
            _ if opcode.starts_with('v') => video::scalar(&mut it),
            _ => arithmetic::plain(&mut it),
        };
        code.filter(|_| it.modifiers.is_empty())
    }

    /// Takes the first modifier that is among `choices`, which have spaces between them.
    pub fn take(&mut self, choices: &str) -> Option<&'i str> {
        let is_chosen = |modifier: &&str| choices.split(' ').any(|choice| choice == *modifier);
        self.modifiers.iter().position(is_chosen).map(|index| self.modifiers.remove(index))
    }

    /// Its types and its operands, if it has so many of each.
    pub fn parts<const TYPES: usize, const OPERANDS: usize>(
        &self,
    ) -> Option<([Type; TYPES], [Operand<'i>; OPERANDS])> {
        Some((self.types[..].try_into().ok()?, self.operands[..].try_into().ok()?))
    }
}

/// The pieces between the commas that are outside braces.
fn split<'i>(words: &'i [&'i str]) -> Vec<Operand<'i>> {
    let mut depth = 0_isize;
    let pieces = words.split(|word| {
        depth += isize::from(*word == "{") - isize::from(*word == "}");
        depth == 0 && *word == ","
    });
    pieces.filter(|_| !words.is_empty()).collect()
}

/// The items of `{a, b}`, or any other operand alone.
pub(super) fn items(operand: Operand<'_>) -> Vec<Operand<'_>> {
    match operand {
        ["{", inner @ .., "}"] => split(inner),
        _ => vec![operand],
    }
}

/// The two places of `d|p`, or the one of `d`.
pub(super) fn places(operand: Operand<'_>) -> (Operand<'_>, Option<Operand<'_>>) {
    match operand {
        [_, "|", _] => (&operand[..1], Some(&operand[2..])),
        _ => (operand, None),
    }
}
