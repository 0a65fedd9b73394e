// Shuffles, votes, matches and reductions, in warps of either width.

__global__ void shuffles(Test* test) {
    CHECK(__shfl_sync(full, RANK, 3) == RANK - LANE + 3);
    CHECK(__shfl_sync(full, LANE, 9, 8) == LANE / 8 * 8 + 1);
    CHECK(__shfl_up_sync(full, LANE, 2) == (LANE < 2 ? LANE : LANE - 2));
    CHECK(__shfl_down_sync(full, LANE, 3, 16) == (LANE % 16 < 13 ? LANE + 3 : LANE));
    CHECK(__shfl_xor_sync(full, LANE + 0.5, 1) == (LANE ^ 1) + 0.5);
    CHECK(gpu::shfl_xor(1ll << 40 | LANE, warpSize / 2) == (1ll << 40 | (LANE ^ warpSize / 2)));
    const int3 wide = gpu::shfl_up(gpu::shfl_down(make_int3(1, 2, LANE), 1), 1);
    CHECK(wide.y == 2 && wide.z == max(LANE, 1));
    CHECK(gpu::warp_size == warpSize && __lane_id() == LANE);
}

__global__ void votes(Test* test) {
    CHECK(__popcll(gpu::ballot(LANE % 2)) == warpSize / 2);
    CHECK(__ballot_sync(full, LANE == warpSize - 1) == 1ull << (warpSize - 1));
    CHECK(__any_sync(full, LANE == 5) && !__any_sync(full, 0));
    CHECK(__all_sync(full, 1) && !__all_sync(full, LANE != 5));
    CHECK(__match_any_sync(full, LANE / 4) == 0xfull << LANE / 4 * 4);
    int same;
    CHECK(__match_all_sync(full, 1.5f, &same) && same);
    CHECK(!__match_all_sync(full, LANE, &same) && !same);
    CHECK(__uni_sync(full, 0) && !__uni_sync(full, LANE == 5));
#if !defined(ANYGPU_CUDA) || __CUDA_ARCH__ >= 800
    CHECK(__reduce_add_sync(full, LANE) == warpSize * (warpSize - 1) / 2);
    CHECK(__reduce_add_sync(full, uint8_t(200)) == 200 * warpSize);
    CHECK(__reduce_min_sync(full, 3 - LANE) == 4 - warpSize);
    if (LANE % 32 < 4) CHECK(__reduce_or_sync(0xfu, 1u << LANE % 32) == 0xf);
#endif
}

__global__ void divergent_lanes_meet_by_their_masks(Test* test) {
    const auto odd = __ballot_sync(full, LANE % 2);
    if (LANE % 2) {
        CHECK(__shfl_sync(odd, LANE, 1) == 1);
        CHECK(__shfl_sync(odd, -LANE, 3) == -3);
    } else {
        CHECK(__shfl_sync(~odd, LANE, 2) == 2);
    }
    CHECK(__popcll(__ballot_sync(full, 1)) == warpSize);
}

__global__ void calls_without_a_mask(Test* test) {
    CHECK(__popcll(__activemask()) == warpSize);
    CHECK(__shfl(LANE, 3) == 3 && __shfl_xor(LANE, 1) == (LANE ^ 1));
    CHECK(__ballot(LANE < 3) == 7 && __any(LANE == 5) && !__all(LANE == 5) && __uni(1));
}

__global__ void syncwarp_orders_shared_memory(Test* test) {
    __shared__ int tile[128];
    tile[RANK] = RANK;
    __syncwarp();
    CHECK(tile[RANK ^ 1] == (RANK ^ 1));
}
