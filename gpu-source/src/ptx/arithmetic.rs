//! Arithmetic, logic, bit fields, comparisons and carry chains.

use super::instruction::{Instruction, places};
use super::registers::CARRY;
use super::types::{Class, PREDICATE, Type, U32};

const INTEGERS: &str = "u16 s16 u32 s32 u64 s64";
const SHORT_INTEGERS: &str = "u16 s16 u32 s32";
const LONG_INTEGERS: &str = "u32 s32 u64 s64";
const SIGNED: &str = "s16 s32 s64";
const BITS: &str = "b16 b32 b64";
const LONG_BITS: &str = "b32 b64";
const FLOATS: &str = "f32 f64";
const NARROW: &str = "f16 f16x2 bf16 bf16x2";

/// Names, the types that they take, and their inputs: `T` of that type, `W` twice as wide, `U` of
/// 32 bits, and `P` a predicate. `mul.hi` is the function `mul_hi_` of the headers.
const PLAIN: [(&str, &[&str], &str); 25] = [
    ("add sub min max", &[INTEGERS, FLOATS, NARROW], "TT"),
    ("abs neg", &[SIGNED, FLOATS, NARROW], "T"),
    ("add.sat sub.sat", &["s32"], "TT"),
    ("mul", &[FLOATS, NARROW], "TT"),
    ("fma", &[FLOATS, NARROW], "TTT"),
    ("mad", &[FLOATS], "TTT"),
    ("div", &[INTEGERS, FLOATS], "TT"),
    ("mul.lo mul.hi rem", &[INTEGERS], "TT"),
    ("mad.lo mad.hi sad", &[INTEGERS], "TTT"),
    ("mul.wide", &[SHORT_INTEGERS], "TT"),
    ("mad.wide", &[SHORT_INTEGERS], "TTW"),
    ("mul24.lo mul24.hi", &["u32 s32"], "TT"),
    ("mad24.lo mad24.hi", &["u32 s32"], "TTT"),
    ("copysign", &[FLOATS], "TT"),
    ("rcp sqrt rsqrt ex2 lg2 sin cos tanh", &[FLOATS, NARROW], "T"),
    ("and or xor", &[BITS, "pred"], "TT"),
    ("not cnot", &[BITS, "pred"], "T"),
    ("shl shr", &[BITS, INTEGERS], "TU"),
    ("popc clz brev bfind bfind.shiftamt", &[LONG_BITS, LONG_INTEGERS], "T"),
    ("bfe", &[LONG_INTEGERS], "TUU"),
    ("bfi", &[LONG_BITS], "TTUU"),
    ("lop3", &["b32"], "TTTT"),
    ("shf.l.clamp shf.l.wrap shf.r.clamp shf.r.wrap", &["b32"], "TTT"),
    ("prmt prmt.f4e prmt.b4e prmt.rc8 prmt.rc16 prmt.ecl prmt.ecr", &["b32"], "TTT"),
    ("selp", &[BITS, INTEGERS, FLOATS], "TTP"),
];

/// The names of comparisons, by their bits: 1 holds if less, 2 if equal, 4 if greater, and 8 if
/// either is a NaN.
const COMPARISONS: &str = "lt eq le gt ne ge num nan ltu equ leu gtu neu geu";

/// An instruction of [`PLAIN`].
pub(super) fn plain(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let [ty] = it.types[..] else { return None };
    let (mut flushes, mut saturates, mut direction) = (false, false, None);
    if matches!(ty.class, Class::Float | Class::Narrow) {
        it.take("rn approx full");
        saturates = it.take("sat").is_some();
    }
    if ty.class == Class::Float {
        flushes = it.take("ftz").is_some();
        direction = it.take("rz rm rp");
    }
    let name =
        std::iter::once(it.opcode).chain(it.modifiers.drain(..)).collect::<Vec<_>>().join(".");
    let (_, _, inputs) = PLAIN.iter().find(|(names, types, _)| {
        names.split(' ').any(|it| it == name) && types.iter().any(|names| ty.is_among(names))
    })?;
    let function = match direction {
        Some(direction) => directed(&name, ty, direction)?,
        None if ty.class == Class::Narrow && name == "fma" => "$fma_to_odd_".to_owned(),
        None => format!("${}_", name.replace('.', "_")),
    };
    let (output, operands) =
        it.operands.split_first().filter(|(_, it)| it.len() == inputs.len())?;
    let finished = |arguments: Vec<String>| {
        let arguments: Vec<_> =
            arguments.into_iter().map(|it| wrap(flushes, "flushed", it)).collect();
        let result = format!("{function}({})", arguments.join(", "));
        wrap(saturates, "saturated", wrap(flushes, "flushed", result))
    };
    let result = if ty.class == Class::Narrow {
        let bits = operands.iter().map(|operand| it.registers.bits(operand, ty));
        let bits = bits.collect::<Option<Vec<_>>>()?;
        let half = |shift: u32| {
            let values = bits.iter().map(|bits| ty.value_of(&format!("{bits} >> {shift}")));
            format!("$narrowed_<{}>({}) << {shift}", ty.cpp, finished(values.collect()))
        };
        (0..ty.bits).step_by(16).map(half).collect::<Vec<_>>().join(" | ")
    } else {
        let value = |(operand, letter): (&&[&str], char)| match letter {
            'W' => it.registers.value(operand, ty.resized(2 * ty.bits)?),
            'U' => it.registers.value(operand, U32),
            'P' => it.registers.test(operand),
            _ => it.registers.value(operand, ty),
        };
        finished(operands.iter().zip(inputs.chars()).map(value).collect::<Option<_>>()?)
    };
    it.registers.assign(output, &result)
}

/// `value`, through one function of the headers if `condition` holds.
pub(super) fn wrap(condition: bool, function: &str, value: String) -> String {
    if condition { format!("${function}_({value})") } else { value }
}

/// CUDA's intrinsic for an operation that rounds in a `direction`.
fn directed(name: &str, ty: Type, direction: &str) -> Option<String> {
    let stem = match (name, ty.bits) {
        ("fma" | "mad", 32) => "fmaf".to_owned(),
        ("fma" | "mad", _) => "fma".to_owned(),
        ("add" | "sub" | "mul" | "div" | "rcp" | "sqrt", 32) => format!("f{name}"),
        ("add" | "sub" | "mul" | "div" | "rcp" | "sqrt", _) => format!("d{name}"),
        _ => return None,
    };
    Some(format!("__{stem}_{}", direction.replace('m', "d").replace('p', "u")))
}

/// `add.cc`, `subc`, `madc.hi.cc` and their kin. As in the hardware, a subtraction adds the
/// complement, so the flag that it leaves is set if there was no borrow.
pub(super) fn carrying(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let [ty] = it.types[..] else { return None };
    ty.is_among(LONG_INTEGERS).then_some(())?;
    let (sets, half) = (it.take("cc").is_some(), it.take("lo hi"));
    let (output, inputs) = it.operands.split_first()?;
    let values = inputs.iter().map(|operand| it.registers.value(operand, ty));
    let values = values.collect::<Option<Vec<_>>>()?;
    let (terms, first_carry) = match (&it.opcode[..3], half, &values[..]) {
        ("add", None, [a, b]) => (format!("{a}, {b}"), "0"),
        ("sub", None, [a, b]) => (format!("{a}, ~{b}"), "1"),
        ("mad", Some(half), [a, b, c]) => (format!("$mul_{half}_({a}, {b}), {c}"), "0"),
        _ => return None,
    };
    let reads = it.opcode.ends_with('c');
    let carry = &mut it.registers.carry;
    carry.is_inherited |= reads && !carry.is_set;
    carry.is_set |= sets;
    let (word, incoming) = (format!("b{}", ty.bits), if reads { CARRY } else { first_carry });
    let sum = format!("$sum_<{}>({terms}, {incoming})", Type::named(&word)?.cpp);
    let flag = if sets { format!("{CARRY} = anygpu_sum.carry_;") } else { String::new() };
    let write = it.registers.assign(output, "anygpu_sum.low_")?;
    Some(format!("{{ const auto anygpu_sum = {sum}; {write}{flag} }}"))
}

/// Takes the modifier that names a comparison, and gives the function for it.
pub(super) fn comparison(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let name = match it.take("lo ls hi hs") {
        Some("lo") => "lt",
        Some("ls") => "le",
        Some("hi") => "gt",
        Some(_) => "ge",
        None => it.take(COMPARISONS)?,
    };
    Some(format!("$compare_<{}>", COMPARISONS.split(' ').position(|it| it == name)? + 1))
}

/// `setp` and `set`.
pub(super) fn compare(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let (result, ty) = match (it.opcode, &it.types[..]) {
        ("setp", &[ty]) => (PREDICATE, ty),
        ("set", &[result, ty]) if result.is_among("u32 s32 f32") => (result, ty),
        _ => return None,
    };
    (!ty.is_pair()).then_some(())?;
    let (function, logic) = (comparison(it)?, it.take("and or xor"));
    let flushes = ty.class == Class::Float && it.take("ftz").is_some();
    let (output, a, b, other) = match (logic, &it.operands[..]) {
        (None, &[output, a, b]) => (output, a, b, "true".to_owned()),
        (Some(_), &[output, a, b, other]) => (output, a, b, it.registers.test(other)?),
        _ => return None,
    };
    let [a, b] =
        [a, b].map(|operand| Some(wrap(flushes, "flushed", it.registers.value(operand, ty)?)));
    let mut code = format!(
        "{{ const bool anygpu_holds = {function}({}, {}); const bool anygpu_other = {other}; ",
        a?, b?
    );
    let (first, opposite) = places(output);
    for (place, sign) in [(Some(first), ""), (opposite, "!")] {
        let truth = format!("${}_({sign}anygpu_holds, anygpu_other)", logic.unwrap_or("and"));
        let value = match result.class {
            Class::Predicate => truth,
            Class::Float => format!("float({truth})"),
            _ => format!("-int({truth})"),
        };
        code += &place.map_or(Some(String::new()), |place| it.registers.assign(place, &value))?;
    }
    Some(code + "}")
}
