//! Whole runs, against conservation and a published table.

use super::*;

/// Density, then energy and pressure with their errors, of 500 atoms at a temperature of 0.85. From
/// NIST's Monte Carlo results, <https://mmlapps.nist.gov/srs/LJ_PURE/mc.htm>.
const NIST: [(f64, [(f64, f64); 2]); 2] = [
    (0.776, [(-5.5121, 4.55e-4), (6.7714e-3, 1.77e-3)]),
    (0.860, [(-6.0305, 2.38e-3), (1.2660, 1.36e-2)]),
];

/// Runs in a folder of its own, and checks the files.
fn outcome<B: GpuBackend>(words: &str) -> Result<([(f64, f64); 3], f64)> {
    let (device, folder) = (Device::<B>::open(0)?, tempfile::tempdir()?);
    let stream = &device.new_stream()?;
    let out = folder.path().join("g").display().to_string();
    let found = run(stream, &Settings { out, ..Settings::parse(words.split(' '))? })?;
    let pairs = anygpu::npy::load::<f64, 2, B>(stream, folder.path().join("g.npy"))?;
    let pairs = stream.download(&pairs)?;
    let peak = pairs.chunks(2).max_by(|a, b| a[1].total_cmp(&b[1])).unwrap();
    assert!((1.0..1.2).contains(&peak[0]) && (2.5..3.5).contains(&peak[1]), "{peak:?}");
    assert!(std::fs::read_to_string(folder.path().join("g.svg"))?.contains("<polyline"));
    Ok(found)
}

#[test]
#[ignore = "takes 7 seconds"]
fn a_short_run_keeps_its_energy_and_is_a_liquid() -> Result<()> {
    let ([_, energy, _], drift) = outcome::<Host>("size=5 steps=400 friction=0")?;
    assert!(drift < 1e-4 && (energy.0 - NIST[0].1[0].0).abs() < 0.25, "{energy:?} {drift}");
    assert!(outcome::<Host>("size=4").is_err() && Settings::parse(["density=nan"]).is_err());
    Ok(())
}

mod cuda {
    use super::*;

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn ten_thousand_steps_keep_the_energy() -> Result<()> {
        let (_, drift) = outcome::<Cuda>("steps=10000 friction=0")?;
        assert!(drift < 1e-4, "{drift}");
        Ok(())
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn energy_and_pressure_are_nists() -> Result<()> {
        const SEEDS: usize = 6;
        for (density, published) in NIST {
            // So few atoms leave the GPU nearly idle, so the seeds run side by side.
            let threads: [_; SEEDS] = std::array::from_fn(|seed| {
                let words = format!("size=5 steps=30000 density={density} seed={seed}");
                std::thread::spawn(move || outcome::<Cuda>(&words))
            });
            let runs = threads.into_iter().map(|thread| thread.join().unwrap());
            let runs = runs.collect::<Result<Vec<_>>>()?;
            for (at, (theirs, their_error)) in (1..).zip(published) {
                let ours = runs.iter().map(|run| run.0[at].0).sum::<f64>() / SEEDS as f64;
                let error = runs.iter().map(|run| run.0[at].1).fold(0.0, f64::hypot) / SEEDS as f64;
                println!("at a density of {density}: {ours:.4} ± {error:.4}, and NIST's {theirs}");
                assert!((ours - theirs).abs() < 3.0 * error.hypot(their_error));
            }
        }
        Ok(())
    }
}
