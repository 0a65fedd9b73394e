// A header that the host and the device share.
#pragma once
#include <iostream>
#include <vector>

struct Cell {
    __extension__ union {
        float mass;
        int bits;
    };
    cudaStream_t stream;

    __host__ explicit Cell(const std::vector<float>& parts) : mass(parts.at(0)) {}
    __host__ __device__ Cell(float mass) : mass(mass) {}
    __device__ float doubled() const;
    void print() const { std::cout << mass << std::endl; }
};

__device__ inline float Cell::doubled() const { return 2 * mass; }

class Solver {
public:
    struct Settings {
        static constexpr int order = ORDER;
    };
    virtual void run();

private:
    std::vector<Cell> cells;
};
