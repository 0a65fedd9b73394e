#!/usr/bin/env bash
# Times the hydro example beside hydro.cu, a plain CUDA host program that drives the same kernels,
# and fails unless both end with the same bits. It needs an NVIDIA GPU.
#
# Usage: benches/peers/hydro.sh [SIDE:STEPS ...]
#
# HYDRO and PEER name programs that are already built; otherwise cargo and nvcc build them.
# The two run in turns, ROUNDS times each (3 unless set). A time covers the steps alone.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

if [ -z "${HYDRO:-}" ]; then
    cargo build --release --manifest-path "$root/Cargo.toml" --example hydro
    HYDRO=${CARGO_TARGET_DIR:-$root/target}/release/examples/hydro
fi
if [ -z "${PEER:-}" ]; then
    PEER=$scratch/peer
    nvcc -O3 -std=c++17 -arch=native --fmad=false -o "$PEER" "$root/benches/peers/hydro.cu"
fi

# figure NAME FILE: the word after NAME, in each run.
figure() { awk -v name="$1" '$1 == name { print $2 }' "$2"; }

# The median, shortest and longest of the times in a file.
spread() {
    figure stepping "$1" | sort -g | awk '{ t[NR] = $1 } END { print t[int((NR + 1) / 2)], t[1], t[NR] }'
}

[ $# -gt 0 ] || set -- 3840:400 256:4000
for size in "$@"; do
    side=${size%:*} steps=${size#*:}
    cat >"$scratch/corner.in" <<DECK
*clover
 state 1 density=1 energy=1
 state 2 density=2 energy=4 geometry=rectangle xmin=0 xmax=0.5 ymin=0 ymax=0.25
 x_cells=$side y_cells=$side xmax=1 ymax=1 end_step=$steps
*endclover
DECK
    ours=$scratch/anygpu.log theirs=$scratch/nvcc.log
    rm -f "$ours" "$theirs"
    for _ in $(seq "${ROUNDS:-3}"); do
        "$HYDRO" "$scratch/corner.in" --no-output >>"$ours"
        read -r run_x run_y < <(awk '$1 == "mesh" { print $(NF - 2), $NF; exit }' "$ours")
        "$PEER" "$side" "$steps" "$run_x" "$run_y" >>"$theirs"
    done

    echo "$side x $side cells, $steps steps, on $(sed -n '1s/^device *//p' "$ours")"
    { echo anygpu "$(spread "$ours")"; echo nvcc "$(spread "$theirs")"; } |
        awk -v steps="$steps" -v cells=$((side * side)) '
            { median[NR] = $2; us = 1e6 / steps
              printf "  %-7s %9.2f us a step (%.2f to %.2f), %.0f million cell updates a second\n",
                     $1, $2 * us, $3 * us, $4 * us, cells / ($2 * us) }
            END { printf "  anygpu takes %.3f of the time\n", median[1] / median[2] }'
    checksums=$({ figure checksum "$ours"; figure checksum "$theirs"; } | sort -u)
    if [ "$(wc -w <<<"$checksums")" != 1 ]; then
        echo "  the results differ: ${checksums//$'\n'/ }" >&2
        exit 1
    fi
    echo "  both end with checksum $checksums"
done
