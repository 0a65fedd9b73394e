//! The video instructions, on words and on packed bytes and halves, and the dot products.
//!
//! Each computes in `long long`, which holds every intermediate result exactly.

use super::arithmetic::comparison;
use super::instruction::{Instruction, Operand};
use super::registers::Registers;
use super::types::{Type, U32};

const WORDS: &str = "u32 s32";

/// The `bits` of an operand from `shift` up, extended as `ty` says.
fn part(whole: &str, ty: Type, bits: u32, shift: u32) -> Option<String> {
    let value =
        ty.resized(bits).filter(|_| ty.is_among(WORDS))?.value_of(&format!("{whole} >> {shift}"));
    Some(format!("static_cast<long long>({value})"))
}

/// An operand with the selector of a byte or a half that it may have, as in `%1.b2`.
fn selected(registers: &mut Registers<'_>, operand: Operand<'_>, ty: Type) -> Option<String> {
    let selector = if let [word] = operand { word.split_once('.') } else { None };
    let Some((name, selector)) = selector else {
        return part(&registers.bits(operand, ty)?, ty, 32, 0);
    };
    let (bits, index) = match selector.as_bytes() {
        [b'b', index @ b'0'..=b'3'] => (8, index - b'0'),
        [b'h', index @ b'0'..=b'1'] => (16, index - b'0'),
        _ => return None,
    };
    part(&registers.bits(&[name], ty)?, ty, bits, bits * u32::from(index))
}

/// The function of an instruction, and the types of its result and its two inputs.
fn operation(it: &mut Instruction<'_, '_, '_>, name: &str) -> Option<(String, [Type; 3])> {
    match (name, &it.types[..]) {
        ("vset", &[a, b]) => Some((comparison(it)?, [U32, a, b])),
        ("vadd" | "vsub" | "vabsdiff" | "vavrg" | "vmin" | "vmax", &[result, a, b]) => {
            Some((format!("${}_", &name[1..]), [result, a, b]))
        }
        ("vshl" | "vshr", &[result, a, b])
            if it.opcode == name && !it.modifiers.contains(&"sat") =>
        {
            Some((format!("${name}_{}_", it.take("clamp wrap")?), [result, a, b]))
        }
        _ => None,
    }
}

/// Such as `vadd.s32.s32.u32.sat.max d, a.b0, b, c`.
pub(super) fn scalar(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let (function, [result, a_type, b_type]) = operation(it, it.opcode)?;
    // Where a step can outgrow 32 bits, an H200 neither saturates it as an unsigned word nor
    // compares it as PTX's manual says. Those forms are left out.
    let saturates = result.name == "s32" && it.take("sat").is_some();
    let cannot_outgrow =
        matches!(it.opcode, "vmin" | "vmax") && a_type == result && b_type == result;
    let second = it.take(if cannot_outgrow { "add min max" } else { "add" });
    let [output, a, b, ref rest @ ..] = it.operands[..] else { return None };
    let (a, b) = (selected(it.registers, a, a_type)?, selected(it.registers, b, b_type)?);
    let mut value = format!("{function}({a}, {b})");
    if saturates {
        value = format!("$clamped_<int>({value})");
    }
    match (second, rest) {
        (None, []) => {}
        (Some(second), [c]) => {
            let c = part(&it.registers.bits(c, result)?, result, 32, 0)?;
            value = format!("${second}_(static_cast<long long>({value}), {c})");
        }
        _ => return None,
    }
    it.registers.assign(output, &value)
}

/// Such as `vabsdiff4.u32.u32.u32.add d, a, b, c`, with no selectors and no mask.
pub(super) fn packed(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let (name, count) = it.opcode.split_at(it.opcode.len() - 1);
    let bits = if count == "4" { 8 } else { 16 };
    let (function, [result, a_type, b_type]) = operation(it, name)?;
    let (mode, item) = (it.take("sat add"), result.resized(bits)?);
    let [output, a, b, c] = it.operands[..] else { return None };
    let [a, b, c] = [a, b, c].map(|operand| it.registers.bits(operand, U32));
    let (a, b, c) = (a?, b?, c?);
    let mut terms = Vec::from_iter((mode == Some("add")).then_some(c));
    for shift in (0..32).step_by(bits as usize) {
        let (a, b) = (part(&a, a_type, bits, shift)?, part(&b, b_type, bits, shift)?);
        let value = format!("{function}({a}, {b})");
        let placed = |value| format!("(($bits_({value}) & {}) << {shift})", (1 << bits) - 1);
        terms.push(match mode {
            Some("add") => value,
            Some(_) => placed(format!("$clamped_<{}>({value})", item.cpp)),
            None => placed(value),
        });
    }
    it.registers.assign(output, &terms.join(" + "))
}

/// `dp4a` and `dp2a`.
pub(super) fn dot(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let ([a_type, b_type], [output, a, b, c]) = it.parts()?;
    let (a_bits, b_start) = match (it.opcode, it.take("lo hi")) {
        ("dp4a", None) => (8, 0),
        ("dp2a", Some(half)) => (16, if half == "hi" { 16 } else { 0 }),
        _ => return None,
    };
    let (a, b) = (it.registers.bits(a, U32)?, it.registers.bits(b, U32)?);
    let mut sum = it.registers.bits(c, U32)?;
    for index in 0..32 / a_bits {
        let a = part(&a, a_type, a_bits, index * a_bits)?;
        sum += &format!(" + {a} * {}", part(&b, b_type, 8, b_start + index * 8)?);
    }
    it.registers.assign(output, &sum)
}
