// cuRAND's generators and distributions.
// check: skip mod.rs compiles it, for fewer targets
#include <curand_kernel.h>

#include "check.h"

using Xorwow = curandStateXORWOW_t;
using Philox = curandStatePhilox4_32_10_t;
using Mrg = curandStateMRG32k3a_t;
static_assert(sizeof(curandState) == 48 && sizeof(Philox) == 64 && sizeof(Mrg) == 48);
static_assert(sizeof(curandStateSobol32) == 140 && sizeof(curandStateScrambledSobol64) == 536);

// Seeds, subsequences and offsets of every size. cuRAND's MRG32k3a has 2^51 subsequences.
template <class State> __host__ __device__ APART void start(int rank, State* state) {
    const int shift = rank % 64;
    const uint64_t subsequence =
        noise(rank + 1000) >> shift >> (sizeof(State) == 48 && rank < 64 ? 13 : 0);
    curand_init(rank == 5 ? 0 : noise(rank), subsequence, noise(rank + 2000) >> (63 - shift),
                state);
}

template <class State> __host__ __device__ unsigned digest(int rank) {
    State state;
    start(rank, &state);
    unsigned all = 0;
    for (int draw = 0; draw < 9; ++draw) all = all * 31 + curand(&state);
    return all;
}

// The sums are those of cuRAND 10.4's own header, compiled for the host.
__global__ void known_bits(TEST) {
    atomicAdd(scratch + 0, digest<Xorwow>(RANK));
    atomicAdd(scratch + 1, digest<Philox>(RANK));
    atomicAdd(scratch + 2, digest<Mrg>(RANK % 64));
    __syncthreads();
    CHECK(scratch[0] == 0xdd94b01f);
    CHECK(scratch[1] == 0xac025bb0);
    CHECK(scratch[2] == 0x24dfcd92);
}

template <class State> __device__ APART void skip(uint64_t count, bool sequences, State* state) {
    sequences ? skipahead_sequence(count, state) : skipahead(count, state);
}

template <class State> __device__ void skips_as_it_steps(uint64_t* words) {
    State stepped, skipped;
    start(RANK % 64, &stepped);
    skipped = stepped;
    for (int step = 0; step < 5 * RANK; ++step) curand(&stepped);
    skip(5 * RANK, false, &skipped);
    CHECK(curand(&stepped) == curand(&skipped));
}

// Each thread checks one row of XORWOW's jumps against the row before.
__global__ void jumps(TEST) {
    skips_as_it_steps<Xorwow>(words);
    skips_as_it_steps<Philox>(words);
    skips_as_it_steps<Mrg>(words);

    Xorwow once, often;
    start(RANK, &once);
    often = once;
    const unsigned long long distance = 1ull << RANK % 64;
    const bool joins_both = RANK == 64;
    for (int time = 0; time < (joins_both ? 16 : 2); ++time) {
        skip(joins_both ? 1ull << 63 : distance / 2, RANK > 64, &often);
    }
    skip(RANK == 0 ? 0 : distance, RANK >= 64, &once);
    CHECK(curand(&once) == curand(&often));
}

constexpr int draws = 200;

// Checks the mean and the variance of the block's draws, to five standard errors or more.
template <class Draw>
__device__ void has_moments(uint64_t* words, double mean, double variance, Draw draw) {
    __shared__ double sums[2];
    if (RANK < 2) sums[RANK] = 0;
    __syncthreads();
    double first = 0, second = 0;
    for (int time = 0; time < draws; ++time) {
        const double deviation = (draw() - mean) / sqrt(variance);
        first += deviation;
        second += deviation * deviation;
    }
    atomicAdd(sums + 0, first / (draws * threads));
    atomicAdd(sums + 1, second / (draws * threads));
    __syncthreads();
    CHECK(fabs(sums[0]) < 0.032 && fabs(sums[1] - 1) < 0.06);
    __syncthreads();
}

__global__ void moments(TEST) {
    Xorwow xorwow;
    Philox philox;
    Mrg mrg;
    start(RANK, &xorwow);
    start(RANK, &philox);
    start(RANK % 64, &mrg);
    skip(RANK / 64, true, &mrg);
    has_moments(words, 0.5, 1 / 12.0, [&] { return curand_uniform(&mrg); });
    has_moments(words, 0.5, 1 / 12.0, [&] { return curand_uniform_double(&xorwow); });
    has_moments(words, 0, 1, [&] { return curand_normal(&xorwow); });
    has_moments(words, 0, 1, [&] { return curand_normal_double(&philox); });
    has_moments(words, exp(1.02), (exp(0.04) - 1) * exp(2.04),
                [&] { return curand_log_normal(&mrg, 1, 0.2f); });
    const double means[] = {3, 63, 64, 900, 5000};
#pragma unroll 1
    for (const double mean : means)
        has_moments(words, mean, mean, [&] { return curand_poisson(&philox, mean); });

    // With these vectors, point n is the Gray code of n, reversed.
    curandDirectionVectors32_t directions;
    for (int at = 0; at < 32; ++at) directions[at] = 1u << (31 - at);
    curandStateScrambledSobol32 sobol;
    curand_init(directions, 0xabc, RANK, &sobol);
    for (unsigned point = RANK; point < RANK + 3u; ++point) {
        CHECK(curand(&sobol) == (__brev(point ^ point >> 1) ^ 0xabc));
    }
}

#ifdef RECORDS_ALL
template <class State> __device__ void record_single(Recorder& record, State* state) {
    record(curand(state));
    record(curand_uniform(state));
    record(curand_uniform_double(state));
    record(curand_normal(state));
    record(curand_normal_double(state));
    record(curand_log_normal(state, 0.5f, 2));
    record(curand_log_normal_double(state, 0.5, 2));
}

template <class State> __device__ void record_pairs(Recorder& record, State* state) {
    start(RANK % 64 + (sizeof(State) == 48 ? 0 : RANK / 64 * 64), state);
#pragma unroll 1
    for (int round = 0; round < 3; ++round) {
        record_single(record, state);
#pragma unroll 1
        for (int member = 0; member < 2; ++member) {
            record(curand_normal(state));
            record(curand_normal_double(state));
        }
        record(curand_normal2(state));
        record(curand_normal2_double(state));
        record(curand_log_normal2(state, 0.5f, 2));
        record(curand_log_normal2_double(state, 0.5, 2));
        for (double mean = 0.5 + RANK / 64.0; mean < 30000; mean *= 2) {
            record(curand_poisson(state, mean));
        }
        skip(noise(RANK + round) >> 20, true, state);
    }
}

template <class State, class Word> __device__ void record_sobol(Recorder& record) {
    Word directions[8 * sizeof(Word)];
    for (unsigned at = 0; at < 8 * sizeof(Word); ++at) directions[at] = Word(noise(at));
    State state;
    curand_init(directions, Word(noise(RANK)), Word(noise(RANK + 1)), &state);
    record_single(record, &state);
}
#endif

__global__ void recorded(TEST) {
    Philox philox;
    start(RANK, &philox);
    Philox copy = philox;
    const uint4 four = curand4(&philox);
    CHECK(four.x == curand(&copy) && four.y == curand(&copy) && four.z == curand(&copy));
    CHECK(four.w == curand(&copy) && curand(&philox) == curand(&copy));
#ifdef RECORDS_ALL
    Recorder record{words};
    Xorwow xorwow;
    Mrg mrg;
    record_pairs(record, &xorwow);
    record_pairs(record, &mrg);
    record_pairs(record, &philox);
    record(curand_uniform4(&philox));
    record(curand_uniform2_double(&philox));
    record(curand_uniform4_double(&philox));
    record(curand_normal4(&philox));
    record(curand_normal4_double(&philox));
    record(curand_log_normal4(&philox, 0.5f, 2));
    record(curand_log_normal4_double(&philox, 0.5, 2));
#pragma unroll 1
    for (double mean = 5; mean < 30000; mean *= 30) record(curand_poisson4(&philox, mean));
    record_sobol<curandStateScrambledSobol32, unsigned>(record);
    record_sobol<curandStateScrambledSobol64, unsigned long long>(record);
#endif
}
