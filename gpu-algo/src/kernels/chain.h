// Gives each tile the combination of all tiles before it, within the launch that computes them.
//
// A block draws its tile by ticket, so every earlier tile is already running. Tiles form groups, one
// for each lane. A tile reads the totals of the earlier tiles of its group; a group's last tile posts
// the group's total, and then the running total up to there. So no tile waits on a long chain, and
// since totals are always added in the same order, floats give the same bits on every run.
#pragma once
#include "block.h"
#include "words.h"

namespace algo {

// The scratch memory starts with the ticket counter, in cache lines of its own.
constexpr unsigned counter_words = 32;

// A post carries the number of its launch, so those of earlier launches need no clearing. That
// number lives on the device, in the counter's high half, as a graph's arguments never change.
struct Ticket {
    unsigned tile;
    unsigned launch;
};

__device__ __forceinline__ Ticket draw_ticket(uint64_t* scratch) {
    __shared__ Ticket drawn;
    if (threadIdx.x == 0) {
        const uint64_t counter = atomicAdd(scratch, uint64_t(1));
        drawn = {unsigned(counter), unsigned(counter >> 32)};
        if (drawn.tile == gridDim.x - 1) store_shared_word(scratch, uint64_t(drawn.launch + 1) << 32);
    }
    sync_block();
    return drawn;
}

enum State : unsigned { absent, own_total, running_total };

// A value as other blocks read it: each 32 bits beside a tag, so that no fence is needed.
template <class T>
struct Post {
    static constexpr unsigned size = (sizeof(T) + 3) / 4;
    uint64_t words[size];

    __device__ static unsigned tag(unsigned launch, State state) { return launch * 4 + state; }

    __device__ __forceinline__ void write(T value, unsigned launch, State state) {
        unsigned pieces[size] = {};
        memcpy(pieces, &value, sizeof(T));
#pragma unroll
        for (unsigned at = 0; at < size; ++at) {
            store_shared_word(words + at, uint64_t(tag(launch, state)) << 32 | pieces[at]);
        }
    }

    __device__ __forceinline__ Post read() const {
        Post copy;
#pragma unroll
        for (unsigned at = 0; at < size; ++at) copy.words[at] = load_shared_word(words + at);
        return copy;
    }

    // A copy that was taken while the post changed is in no state.
    __device__ __forceinline__ bool is(unsigned launch, State state) const {
        bool all = true;
#pragma unroll
        for (unsigned at = 0; at < size; ++at) all &= unsigned(words[at] >> 32) == tag(launch, state);
        return all;
    }

    __device__ __forceinline__ void unpack(T& value) const {
        unsigned pieces[size];
#pragma unroll
        for (unsigned at = 0; at < size; ++at) pieces[at] = unsigned(words[at]);
        memcpy(&value, pieces, sizeof(T));
    }
};

// Posts this tile's `total`, and returns the combination of all earlier tiles. One whole warp calls it.
template <class T, class Combine>
__device__ __forceinline__ T look_back(uint64_t* scratch, Ticket ticket, T total, T identity,
                                       Combine combine) {
    Post<T>* const tiles = reinterpret_cast<Post<T>*>(scratch + counter_words);
    Post<T>* const groups = tiles + gridDim.x;
    const unsigned group = ticket.tile / lanes, place = ticket.tile % lanes, launch = ticket.launch;
    const bool closes_group = place == lanes - 1;
    if (lane() == 0 && !closes_group) tiles[ticket.tile].write(total, launch, own_total);

    // Lane 0 watches the group before this one, lane 1 the one before that, and so on.
    const bool watches_group = lane() < window && lane() < group;
    Post<T> of_group = {}, of_tile = {};
    Patience<backoff_nanoseconds> patience;
    for (bool awaits_tile = lane() < place;; patience.wait()) {
        if (awaits_tile) of_tile = tiles[group * lanes + lane()].read();
        if (watches_group && !of_group.is(launch, running_total)) {
            of_group = groups[group - 1 - lane()].read();
        }
        awaits_tile = awaits_tile && !of_tile.is(launch, own_total);
        if (ballot(awaits_tile) == 0) break;
    }
    T in_group = identity;
    if (lane() < place) of_tile.unpack(in_group);
    in_group = from_lane(warp_reduce(in_group, combine), 0);
    const T group_total = combine(in_group, total);
    if (lane() == 0 && closes_group) groups[group].write(group_total, launch, own_total);

    // Wait for a running total with only finished groups after it. Before group 0 it is the identity.
    unsigned nearest;
    for (;; patience.wait()) {
        const bool is_running = lane() == group || of_group.is(launch, running_total);
        const Lanes running = ballot(is_running);
        const Lanes finished = ballot(of_group.is(launch, own_total));
        const Lanes nearer = (running - 1) & ~running;
        nearest = count_of(nearer);
        if (running != 0 && (nearer & ~finished) == 0) break;
        if (watches_group && !is_running) of_group = groups[group - 1 - lane()].read();
    }
    T watched = identity;
    if (watches_group) of_group.unpack(watched);
    T before = from_lane(watched, nearest);
    while (nearest-- > 0) before = combine(before, from_lane(watched, nearest));
    if (lane() == 0 && closes_group) {
        groups[group].write(combine(before, group_total), launch, running_total);
    }
    return combine(before, in_group);
}

// Returns the combination of all that comes before this warp's part of the tile. Every thread of the
// block calls it, and each warp's last lane has that warp's `total`.
template <class T, class Combine>
__device__ __forceinline__ T before_warp(uint64_t* scratch, Ticket ticket, T total, T identity,
                                         Combine combine) {
    __shared__ Room<T, warps> room;
    T* const of_warps = room.items();
    if (lane() == lanes - 1) of_warps[warp()] = total;
    sync_block();
    if (warp() == 0) {
        const T scanned = warp_scan(lane() < warps ? of_warps[lane()] : identity, combine);
        const T before = look_back(scratch, ticket, from_lane(scanned, warps - 1), identity, combine);
        const T in_tile = shift_up(scanned, identity);
        if (lane() < warps) of_warps[lane()] = combine(before, in_tile);
    }
    sync_block();
    return of_warps[warp()];
}

}  // namespace algo
