//! `anygpu::open()` under a launcher's variables, each case in a process of its own.

#[allow(dead_code)]
#[path = "debugging/child.rs"]
mod child;

use anygpu::prelude::*;

/// Hides any GPU, and gives the CPU three devices.
const THREE_CPUS: [(&str, &str); 4] = [
    ("ANYGPU_BACKEND", ""),
    ("ANYGPU_HOST_DEVICES", "3"),
    ("CUDA_VISIBLE_DEVICES", "-1"),
    ("HIP_VISIBLE_DEVICES", "-1"),
];

fn open_and_print() {
    match anygpu::open() {
        Ok(device) => println!("opened {}", device_id(&device)),
        Err(error) => println!("refused: {error}"),
    }
}

/// What `open` prints on stdout and stderr with these variables. In the child, it does not return.
fn open_with(variables: &[(&str, &str)]) -> (String, String) {
    let Some(ending) = child::run(&[&THREE_CPUS, variables].concat(), open_and_print) else {
        std::process::exit(0);
    };
    ending.assert_passed();
    (ending.stdout, ending.stderr)
}

#[test]
fn each_rank_opens_its_own_device_and_only_the_first_tells_of_the_cpu() {
    for (rank, device, notices) in [("0", 2, 1), ("1", 0, 0), ("2", 2, 0)] {
        let (stdout, stderr) = open_with(&[("SLURM_LOCALID", rank), ("ANYGPU_DEVICES", "2,0")]);
        assert!(stdout.contains(&format!("opened {device}")), "{stdout}");
        assert_eq!(stderr.matches("runs on the CPU").count(), notices, "{stderr}");
    }
}

#[test]
fn a_cpu_that_was_asked_for_is_not_announced() {
    let (stdout, stderr) = open_with(&[("SLURM_LOCALID", "0"), ("ANYGPU_BACKEND", "host")]);
    assert!(stdout.contains("opened 0") && stderr.is_empty(), "{stdout}{stderr}");
}

#[test]
fn an_error_names_the_rank_the_variable_and_the_callers_file() {
    let (stdout, _) = open_with(&[("LOCAL_RANK", "1"), ("RANK", "5"), ("ANYGPU_DEVICES", "0,3")]);
    let wanted = r#"refused: rank 5: ANYGPU_DEVICES is "0,3", but there is no device 3"#;
    assert!(stdout.contains(wanted) && stdout.contains(file!()), "{stdout}");
}
