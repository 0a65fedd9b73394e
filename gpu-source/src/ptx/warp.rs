//! Shuffles, votes, barriers and the other instructions that concern threads.

use super::instruction::{Instruction, places};
use super::types::U32;

fn require_32_lanes(it: &mut Instruction<'_, '_, '_>) {
    it.registers.needs_32_lanes.get_or_insert_with(|| it.opcode.to_owned());
}

pub(super) fn shuffle(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    require_32_lanes(it);
    let ([_], [output, inputs @ ..]) = it.parts::<1, 5>()?;
    let mode = it.take("sync").and(it.take("up down bfly idx"))?;
    let [value, operand, bounds, mask] = inputs.map(|input| it.registers.value(input, U32));
    let (output, is_valid) = places(output);
    let mut code = format!("{{ const int anygpu_lane = $lane_{mode}_({}, {}); ", operand?, bounds?);
    let read = format!("$read_lane_({}, {}, anygpu_lane)", mask?, value?);
    code += &it.registers.assign(output, &read)?;
    if let Some(is_valid) = is_valid {
        code += &it.registers.assign(is_valid, "anygpu_lane >= 0")?;
    }
    Some(code + "}")
}

/// `vote`, `redux` and `activemask`.
pub(super) fn poll(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    require_32_lanes(it);
    if it.opcode == "activemask" {
        let ([_], [output]) = it.parts()?;
        return it.registers.assign(output, "__activemask()");
    }
    let ([ty], [output, input, mask]) = it.parts()?;
    it.take("sync")?;
    let mask = it.registers.value(mask, U32)?;
    let value = if it.opcode == "vote" {
        let (name, input) = (it.take("all any uni ballot")?, it.registers.test(input)?);
        let truth = if name == "ballot" { "" } else { " != 0" };
        format!("__{name}_sync({mask}, {input}){truth}")
    } else {
        let name = it.take("add min max and or xor").filter(|_| ty.is_among("u32 s32 b32"))?;
        format!("__reduce_{name}_sync({mask}, {})", it.registers.value(input, ty)?)
    };
    it.registers.assign(output, &value)
}

/// Barriers of the whole block or of a warp, `nanosleep` and `trap`.
pub(super) fn control(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let function = match (it.opcode, it.operands.len()) {
        ("trap" | "brkpt", 0) => return Some("__trap();".to_owned()),
        ("nanosleep", 1) => "__nanosleep",
        ("bar", 1) if it.take("warp").is_some() => {
            require_32_lanes(it);
            it.take("sync").map(|_| "__syncwarp")?
        }
        // With no count of threads, every barrier waits for them all.
        ("bar" | "barrier", 1) => {
            it.take("cta");
            it.take("aligned");
            return it.take("sync").map(|_| "__syncthreads();".to_owned());
        }
        _ => return None,
    };
    Some(format!("{function}({});", it.registers.value(it.operands[0], U32)?))
}
