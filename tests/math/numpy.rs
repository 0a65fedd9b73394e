//! Has real NumPy judge what a device found.

use std::io::Write;
use std::process::{Command, Stdio};

use anygpu::prelude::*;
use serde_json::{Value, json};

use crate::rig::Array;
use crate::{products, transforms};

fn array(Array { shape, cells }: &Array) -> Value {
    json!({ "shape": shape, "parts": bytemuck::cast_slice::<_, f64>(cells) })
}

pub fn agrees<B: GpuBackend>(stream: &Stream<B>) -> anygpu::Result<()> {
    let products = products::samples(stream, 3)?.into_iter().map(|case| {
        json!({
            "what": case.what, "tolerance": case.tolerance, "found": array(&case.found),
            "forms": case.forms.map(|form| format!("{form:?}")),
            "alpha": [case.alpha.re, case.alpha.im], "beta": [case.beta.re, case.beta.im],
            "a": array(&case.a), "b": array(&case.b), "before": array(&case.before),
        })
    });
    let transforms = transforms::samples(stream, 2)?.into_iter().map(|case| {
        json!({
            "what": case.what, "tolerance": case.tolerance, "found": array(&case.found),
            "kind": format!("{:?}", case.kind), "norm": format!("{:?}", case.norm),
            "rank": case.rank, "input": array(&case.input),
        })
    });
    let cases: Vec<_> = products.chain(transforms).collect();

    let mut python = Command::new("python3");
    python.args(["-c", include_str!("against_numpy.py")]);
    python.envs(std::env::var_os("ANYGPU_TEST_NUMPY").map(|folder| ("PYTHONPATH", folder)));
    let mut python = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    python.stdin.take().unwrap().write_all(json!(cases).to_string().as_bytes()).unwrap();
    let verdict = String::from_utf8(python.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(verdict, format!("{} agree\n", cases.len()));
    Ok(())
}
