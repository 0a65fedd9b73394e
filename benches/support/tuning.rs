//! Other launch shapes for Rust kernels, as `TUNE` asks.

use anygpu::__device::{Tuning, tune};
use anygpu::prelude::*;

use crate::support::Result;

pub fn apply(device: &Device<Cuda>) -> Result {
    let mut tuning = Tuning::of(device.info());
    for setting in std::env::var("TUNE").unwrap_or_default().split_whitespace() {
        let (name, value) = setting.split_once('=').ok_or("expected name=value")?;
        *match name {
            "light_threads" => &mut tuning.light_threads,
            "heavy_threads" => &mut tuning.heavy_threads,
            "reduction_threads" => &mut tuning.reduction_threads,
            "line_items" => &mut tuning.line_items,
            "box_items" => &mut tuning.box_items,
            "reduction_items" => &mut tuning.reduction_items,
            "row_threads" => &mut tuning.row_threads,
            "rounds" => &mut tuning.rounds,
            _ => return Err(format!("there is no setting `{name}`").into()),
        } = value.parse()?;
    }
    if tune(device, tuning) { Ok(()) } else { Err("the device is tuned already".into()) }
}
