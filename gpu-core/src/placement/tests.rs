use std::ffi::OsString;

use super::*;

/// Looks variables up in `NAME=value NAME=value`.
fn variables(text: &str) -> impl Fn(&str) -> Option<OsString> {
    move |wanted| {
        let mut pairs = text.split(' ').filter_map(|pair| pair.split_once('='));
        pairs.find(|(name, _)| *name == wanted).map(|(_, value)| value.into())
    }
}

fn rank(text: &str) -> Rank {
    Rank::from_variables(variables(text)).unwrap().unwrap()
}

fn device(text: &str, device_count: usize) -> Result<usize, String> {
    let rank = Rank::from_variables(variables(text)).map_err(|error| error.message().to_owned())?;
    let options = PlacementOptions::read(&variables(text)).map_err(|status| status.to_string())?;
    Placement::for_launcher(rank, device_count, &options).map(|placement| placement.device())
}

fn dealt(ranks: usize, device_count: usize, options: PlacementOptions) -> Vec<usize> {
    let device = |rank| Placement::new(rank, ranks, device_count, &options).unwrap().device();
    (0..ranks).map(device).collect()
}

#[test]
fn deals_by_round_robin_and_in_blocks() {
    let all = PlacementOptions::default;
    let blocks = || all().distribution(Distribution::Blocks);
    assert_eq!(dealt(8, 3, all()), [0, 1, 2, 0, 1, 2, 0, 1]);
    assert_eq!(dealt(8, 3, blocks()), [0, 0, 0, 1, 1, 1, 2, 2]);
    assert_eq!(dealt(2, 4, blocks()), [0, 2]);
    assert_eq!(dealt(4, 1, all()), [0; 4]);
    assert_eq!(dealt(4, 4, all().devices([3, 0, 3])), [3, 0, 3, 3]);
}

#[test]
fn a_preferred_device_wraps() {
    let first = |device| PlacementOptions::default().first(device);
    assert_eq!(dealt(4, 3, first(2)), [2, 0, 1, 2]);
    assert_eq!(dealt(2, 4, first(usize::MAX)), [3, 0]);
    assert_eq!(dealt(3, 8, first(6).devices([4, 6, 2])), [6, 2, 4]);
    assert_eq!(dealt(4, 2, first(1).distribution(Distribution::Blocks)), [1, 1, 0, 0]);
}

#[test]
fn the_answers_agree_with_the_table_of_devices() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..500 {
        let (ranks, count) = (random.usize(1..12), random.usize(1..6));
        let list: Vec<_> = (0..random.usize(1..7)).map(|_| random.usize(..count)).collect();
        let distribution = [Distribution::RoundRobin, Distribution::Blocks][random.usize(..2)];
        let options = PlacementOptions::default().devices(list).distribution(distribution);
        let (table, me) = (dealt(ranks, count, options.clone()), random.usize(..ranks));
        let placement = Placement::new(me, ranks, count, &options).unwrap();
        let sharers: Vec<_> = (0..ranks).filter(|&rank| table[rank] == table[me]).collect();
        assert_eq!(placement.sharers().collect::<Vec<_>>(), sharers);
        assert_eq!(placement.is_shared(), sharers.len() > 1);
        assert_eq!(placement.is_master(), sharers[0] == me);
        assert_eq!(placement.is_one_device_per_node(), sharers.len() == ranks);
        for number in 0..=ranks {
            assert_eq!(placement.device_of(number), table.get(number).copied());
            assert_eq!(placement.master_of(number), table.iter().position(|&at| at == number));
        }
    }
}

#[test]
fn refuses_what_cannot_be_placed_at_the_callers_line() {
    let all = PlacementOptions::default;
    for (rank, count, options, message) in [
        (2, 1, all(), "there is no rank 2 among 2 on a node"),
        (0, 0, all(), "ranks are placed on 1 to 65536 devices, not 0"),
        (0, 1, all().devices([]), "the device list is [], but must name a device"),
    ] {
        let (error, line) = (Placement::new(rank, 2, count, &options).unwrap_err(), line!());
        assert_eq!(error.message(), message);
        assert_eq!((error.location().file(), error.location().line()), (file!(), line));
    }
}

#[test]
fn reads_every_launcher() {
    for (launcher, text) in [
        ("torchrun", "LOCAL_RANK=1 LOCAL_WORLD_SIZE=2 RANK=5"),
        (
            "Open MPI",
            "OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=2 OMPI_COMM_WORLD_RANK=5",
        ),
        (
            "MVAPICH2",
            "MV2_COMM_WORLD_LOCAL_RANK=1 MV2_COMM_WORLD_LOCAL_SIZE=2 MV2_COMM_WORLD_RANK=5",
        ),
        ("MPICH", "MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 PMI_RANK=5"),
        ("PMI", "PMI_LOCAL_RANK=1 PMI_LOCAL_SIZE=2 PMI_RANK=5"),
        ("PALS", "PALS_LOCAL_RANKID=1 PALS_LOCAL_SIZE=2 PALS_RANKID=5"),
        ("Flux", "FLUX_TASK_LOCAL_ID=1 FLUX_TASK_RANK=5"),
        (
            "Slurm",
            "SLURM_LOCALID=1 SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE=2(x3),1 SLURM_PROCID=5",
        ),
    ] {
        let found = rank(&format!("{text} SLURM_LOCALID=0"));
        assert_eq!((found.launcher(), found.local(), found.number()), (launcher, 1, 5));
        assert_eq!(found.local_size(), (launcher != "Flux").then_some(2));
        assert_eq!(found.to_string(), "rank 5");
    }
    assert_eq!(rank("LOCAL_RANK=3").to_string(), "local rank 3");
    assert_eq!(Rank::from_variables(variables("LOCAL_RANK= RANK=2")).unwrap(), None);
}

#[test]
fn finds_this_node_in_slurms_list() {
    let size = |node| {
        rank(&format!("SLURM_LOCALID=0 SLURM_NODEID={node} SLURM_STEP_TASKS_PER_NODE=4,2(x2),1"))
    };
    assert_eq!([0, 1, 2, 3].map(|node| size(node).local_size().unwrap()), [4, 2, 2, 1]);
    assert_eq!(rank("SLURM_LOCALID=0 SLURM_NODEID=0").local_size(), None);
}

#[test]
fn the_variables_choose_the_device() {
    assert_eq!(device("", 4), Ok(0));
    assert_eq!(device("ANYGPU_DEVICE=3", 4), Ok(3));
    assert_eq!(device("ANYGPU_DEVICES=2,1", 4), Ok(2));
    assert_eq!(device("FLUX_TASK_LOCAL_ID=6 ANYGPU_DEVICE=3", 4), Ok(1));
    assert_eq!(device("LOCAL_RANK=7 ANYGPU_DEVICE=3", 1), Ok(0));
    assert_eq!(device("LOCAL_RANK=1 LOCAL_WORLD_SIZE=4 ANYGPU_PLACEMENT=Blocks", 2), Ok(0));
}

#[test]
fn a_bad_variable_is_named_with_its_value() {
    let slurm = "SLURM_LOCALID=1 SLURM_NODEID=1";
    for (others, name, values) in [
        ("", "LOCAL_RANK", &["-1", "one", "1.0", "99999999999999999999"][..]),
        ("LOCAL_RANK=2", "LOCAL_WORLD_SIZE", &["0", "2", "many"]),
        ("LOCAL_RANK=2", "RANK", &["x"]),
        (slurm, "SLURM_STEP_TASKS_PER_NODE", &["2", "2,1", "2(x", "2(x2),", "2(x2)junk"]),
        ("", "ANYGPU_DEVICES", &["0,,1", "0,", "0;1", "-1", "0,2"]),
        ("", "ANYGPU_DEVICE", &["gpu", "2"]),
        ("ANYGPU_DEVICES=0", "ANYGPU_DEVICE", &["1"]),
        ("FLUX_TASK_LOCAL_ID=0", "ANYGPU_PLACEMENT", &["random", "blocks"]),
    ] {
        for value in values {
            let message = device(&format!("{name}={value} {others}"), 2).unwrap_err();
            assert!(message.starts_with(&format!("{name} is {value:?}, but ")), "{message}");
        }
    }
}
