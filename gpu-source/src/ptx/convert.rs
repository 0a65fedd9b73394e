//! `mov`, with its packing and unpacking, and `cvt`.

use super::arithmetic::wrap;
use super::instruction::{Instruction, items};
use super::types::{Class, Type};

pub(super) fn copy(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let ([ty], [output, input]) = it.parts()?;
    let (outputs, inputs) = (items(output), items(input));
    let part = |count: usize| match count {
        1 => Some(ty),
        2 | 4 => ty.resized(ty.bits / u32::try_from(count).ok()?),
        _ => None,
    };
    let (from, to) = (part(inputs.len())?, part(outputs.len())?);
    let whole = match inputs[..] {
        [input] => it.registers.bits(input, ty)?,
        _ => {
            let shifted = |(index, input): (u32, &[&str])| {
                let value = it.registers.value(input, from)?;
                Some(format!("$bits_({value}) << {}", index * from.bits))
            };
            (0..).zip(inputs).map(shifted).collect::<Option<Vec<_>>>()?.join(" | ")
        }
    };
    let mut code = format!("{{ const unsigned long long anygpu_whole = {whole}; ");
    for (index, output) in (0..).zip(outputs) {
        code += &it.registers.assign(output, &format!("anygpu_whole >> {}", index * to.bits))?;
    }
    Some(code + "}")
}

pub(super) fn convert(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let [to, from] = it.types[..] else { return None };
    let is_scalar = |ty: Type| ty.class != Class::Predicate && !ty.is_pair();
    (is_scalar(from) && to.class != Class::Predicate).then_some(())?;
    let conversion = Conversion {
        to,
        from,
        to_whole: it.take("rni rzi rmi rpi").map(|it| &it[..2]),
        rounding: it.take("rn rz rm rp").unwrap_or("rn"),
        flushes: it.take("ftz").is_some(),
        saturates: it.take("sat").is_some(),
    };
    let mut converted = |input| conversion.of(it.registers.value(input, from)?);
    let (output, value) = match it.operands[..] {
        [output, input] if !to.is_pair() => (output, converted(input)?),
        [output, high, low] if to.is_pair() => {
            (output, format!("{} << 16 | {}", converted(high)?, converted(low)?))
        }
        _ => return None,
    };
    it.registers.assign(output, &value)
}

struct Conversion<'i> {
    to: Type,
    from: Type,
    /// The direction in which a float is first rounded to a whole number.
    to_whole: Option<&'i str>,
    rounding: &'i str,
    flushes: bool,
    saturates: bool,
}

impl Conversion<'_> {
    fn of(&self, value: String) -> Option<String> {
        let Self { to, from, rounding, flushes, saturates, .. } = *self;
        let mut value = wrap(flushes && from.name == "f32", "flushed", value);
        if let Some(direction) = self.to_whole {
            value = wrap(true, &format!("whole_{direction}"), value);
        }
        let cpp = to.cpp;
        Some(match (to.is_integer(), from.is_integer()) {
            (_, true) if self.to_whole.is_some() => return None,
            (true, true) if saturates => format!("$clamped_<{cpp}>({value})"),
            (true, true) => to.value_of(&format!("$bits_({value})")),
            (true, false) => {
                self.to_whole?;
                format!("$integer_<{cpp}>({value}, {})", to.bits == 64 || from.bits == 64)
            }
            (false, _) if to.class == Class::Narrow => {
                let value = if saturates { format!("$saturated_(double({value}))") } else { value };
                format!("$narrowed_<{cpp}>({value}, ${rounding}_)")
            }
            (false, _) => {
                let value = format!("$real_<{cpp}>({value}, ${rounding}_)");
                wrap(saturates, "saturated", wrap(flushes && to.name == "f32", "flushed", value))
            }
        })
    }
}
