//! Loads, stores, atomics, fences and hints, on global and shared memory.

use super::instruction::{Instruction, Operand, items};
use super::types::{Class, Type, U32, U64};

const SHARED: &str = "shared shared::cta";
const SCOPES: &str = "cta cluster gpu sys";

/// The modifiers that say only how to cache.
const HINTS: &str = "weak global nc ca cs lu wb wt L2::64B L2::128B L2::256B L1::evict_normal \
    L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate L2::evict_normal \
    L2::evict_first L2::evict_last";

/// The operations of `atom` and `red`, and their types.
const ATOMICS: [(&str, &str); 4] = [
    ("add", "u32 s32 u64 f32 f64"),
    ("min max", "u32 s32 u64 s64"),
    ("inc dec", "u32"),
    ("and or xor exch cas", "b32 b64"),
];

/// What a load or a store moves, and how.
struct Access<'i> {
    ty: Type,
    /// The registers, each with its offset in memory.
    items: Vec<(u32, Operand<'i>)>,
    /// What goes before the accesses.
    start: String,
    /// The suffix of the function for each item.
    manner: &'static str,
}

impl<'i> Access<'i> {
    /// `ordering` is the modifier that orders other accesses around this kind.
    fn read(it: &mut Instruction<'i, '_, '_>, ordering: &str) -> Option<Self> {
        drop_hints(it);
        let ([ty], mut operands) = it.parts::<1, 2>()?;
        (ty.is_integer() || ty.class == Class::Float).then_some(())?;
        if it.opcode == "st" {
            operands.reverse();
        }
        it.take(SCOPES);
        // Code polls with the two hints that bypass a cache.
        let manner = match (it.take(ordering), it.take("volatile relaxed cv cg")) {
            (Some(_), _) => "ordered_",
            (None, Some("cg")) if it.opcode == "st" => "",
            (None, Some(_)) => "relaxed_",
            (None, None) => "",
        };
        let count = it.take("v2 v4 v8").map_or(Ok(1), |vector| vector[1..].parse()).ok()?;
        let items: Vec<_> = (0..).step_by(ty.bits as usize / 8).zip(items(operands[0])).collect();
        let is_shared = it.take(SHARED).is_some();
        let address = it.registers.address(operands[1], is_shared)?;
        let start = format!("const unsigned long long anygpu_address = {address};");
        (items.len() == count).then_some(Self { ty, items, start, manner })
    }
}

/// Takes the hints, and the operand that one of them brings.
fn drop_hints(it: &mut Instruction<'_, '_, '_>) {
    if it.take("L2::cache_hint").is_some() {
        it.operands.pop();
    }
    it.modifiers.retain(|modifier| !HINTS.split(' ').any(|hint| hint == *modifier));
}

pub(super) fn load(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let Access { ty, items, start, manner } = Access::read(it, "acquire")?;
    // Atomic loads take only integers, whose bits are all that a register needs.
    let cpp = if ty.is_integer() { ty.cpp } else { U64.resized(ty.bits)?.cpp };
    let each = items.into_iter().map(|(offset, item)| {
        it.registers.assign(item, &format!("$load_{manner}<{cpp}>(anygpu_address + {offset})"))
    });
    Some(format!("{{ {start} {}}}", each.collect::<Option<String>>()?))
}

pub(super) fn store(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let Access { ty, items, start, manner } = Access::read(it, "release")?;
    let word = U64.resized(ty.bits)?;
    let each = items.into_iter().map(|(offset, item)| {
        let value = word.value_of(&it.registers.bits(item, ty)?);
        Some(format!("$store_{manner}(anygpu_address + {offset}, {value}); "))
    });
    Some(format!("{{ {start} {}}}", each.collect::<Option<String>>()?))
}

/// `cp.async`. Its copy is done at once, which leaves its groups and waits nothing to do.
pub(super) fn copy(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    it.take("async")?;
    if it.take("commit_group wait_group wait_all").is_some() {
        return Some(String::new());
    }
    it.take("ca cg").and(it.take(SHARED))?;
    drop_hints(it);
    let [to, from, size, ref rest @ ..] = it.operands[..] else { return None };
    let registers = &mut *it.registers;
    let (to, from) = (registers.address(to, true)?, registers.address(from, false)?);
    let size = registers.value(size, U32)?;
    let read = match rest {
        [] => size.clone(),
        [skips] if registers.is_predicate(skips) => {
            format!("{} ? 0 : {size}", registers.test(skips)?)
        }
        [read] => registers.value(read, U32)?,
        _ => return None,
    };
    Some(format!("$copy_({to}, {from}, {size}, {read});"))
}

/// `atom` and `red`.
pub(super) fn atomic(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    drop_hints(it);
    it.take("cta cluster gpu");
    let [ty] = it.types[..] else { return None };
    let is_shared = it.take(SHARED).is_some();
    let is_ordered = it.take("relaxed acquire release acq_rel").is_some_and(|it| it != "relaxed");
    let mut names = ATOMICS.iter().filter(|(_, types)| ty.is_among(types));
    let name = names.find_map(|(names, _)| it.take(names))?;
    let (output, address, inputs) = match (it.opcode, &it.operands[..]) {
        ("atom", [output, address, inputs @ ..]) => (*output, address, inputs),
        ("red", [address, inputs @ ..]) => (&["_"][..], address, inputs),
        _ => return None,
    };
    (inputs.len() == 1 + usize::from(name == "cas")).then_some(())?;
    let mut call =
        format!("$atomic_{name}_<{}>({}", ty.cpp, it.registers.address(address, is_shared)?);
    for input in inputs {
        call += &format!(", {}", it.registers.value(input, ty)?);
    }
    let fence = if is_ordered { "__threadfence(); " } else { "" };
    Some(format!("{fence}{}{fence}", it.registers.assign(output, &(call + ")"))?))
}

/// `membar` and `fence`.
pub(super) fn fence(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    it.parts::<0, 0>()?;
    it.take("sc acq_rel acquire release");
    let scope = match it.take("cta gl gpu sys")? {
        "cta" => "_block",
        "sys" => "_system",
        _ => "",
    };
    Some(format!("__threadfence{scope}();"))
}

/// `cvta`. A global address is a generic one.
pub(super) fn convert_address(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    let ([U64], [output, input]) = it.parts()? else { return None };
    let direction = it.take("to").unwrap_or("from");
    let address = it.registers.bits(input, U64)?;
    let converted = match it.take("global") {
        Some(_) => address,
        None => it.take(SHARED).map(|_| format!("${direction}_window_({address})"))?,
    };
    it.registers.assign(output, &converted)
}

/// The instructions that change only how soon things happen.
pub(super) fn hint(it: &mut Instruction<'_, '_, '_>) -> Option<String> {
    it.modifiers.clear();
    match (it.opcode, it.operands.first()) {
        ("createpolicy", Some(policy)) => it.registers.assign(policy, "0"),
        _ => Some(String::new()),
    }
}
