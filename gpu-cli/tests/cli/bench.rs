//! `anygpu bench`, on the CPU. Its figures are only checked for sense.

use crate::{Run, Sandbox};

fn bench(arguments: &str) -> Run {
    Run::of(Sandbox::new().command(&format!("bench {arguments}")).env("ANYGPU_BACKEND", "host"))
}

#[test]
fn reports_each_measurement_with_its_spread() {
    let report = bench("--size 1 --json").exits(0).json();
    assert_eq!(report["array_bytes"], 1 << 20);
    let measurements = report["measurements"].as_array().unwrap();
    assert_eq!((measurements.len(), &measurements[0]["name"]), (10, &"triad".into()));
    for measurement in measurements {
        let values = ["least", "median", "most"].map(|field| measurement[field].as_f64().unwrap());
        assert!(values[0] > 0.0 && values.is_sorted(), "{measurement}");
    }
}

#[test]
fn refuses_sizes_that_cannot_be() {
    bench("--size 0").exits(2);
    bench("--size 4000000000").exits(1).says("pass a smaller --size");
}
