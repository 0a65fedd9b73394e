// A library with HIP's C interface that forwards to the CUDA driver, for testing the HIP back end
// on an NVIDIA GPU. It takes only what the back end should send: anything else is a violation,
// which is printed on stderr and fails the call.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <initializer_list>
#include <string>

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#pragma GCC visibility pop

namespace stand_in {

// A 32-wide target, like the GPU underneath, and the shared memory of one of its blocks.
constexpr char target[] = "gfx1100";
constexpr int shared_bytes = 64 << 10;

// The library that `variable` names, or else the first of `defaults` that loads; null if none does.
void* open_library(const char* variable, std::initializer_list<const char*> defaults);
void* driver_library();

// Ends a call early with a status.
struct Failure {
    hipError_t status;
};

// Throws unless a driver's call succeeded.
void forward(CUresult result);
void* driver_symbol(const char* name);
[[noreturn]] void violation(const char* rule, hipError_t status = hipErrorInvalidValue);

#define STAND_IN_TEXT(name) #name
// A driver's function, under the versioned name that its header gives it.
#define DRIVER(name)                                                                 \
    ([] {                                                                            \
        static void* const address = ::stand_in::driver_symbol(STAND_IN_TEXT(name)); \
        return reinterpret_cast<decltype(&name)>(address);                           \
    }())
#define FORWARD(name, ...) ::stand_in::forward(DRIVER(name)(__VA_ARGS__))
#define REQUIRE(condition) ((condition) ? void() : ::stand_in::violation(#condition))

// What HIP keeps for each thread.
struct Thread {
    int device = 0;
    hipError_t last_error = hipSuccess;
    const char* call = "";
};
extern thread_local Thread thread;

// The primary context of a device, retained on first use.
CUcontext context(int device);

// Runs a call that needs no context. A failure stays with the thread until it is read.
template <class Body>
hipError_t plain_call(const char* name, Body body) {
    thread.call = name;
    try {
        if (thread.last_error != hipSuccess) {
            violation("the last error is read before the next call", thread.last_error);
        }
        body();
        return hipSuccess;
    } catch (Failure failure) {
        return thread.last_error = failure.status;
    }
}

// Runs a call on the thread's device.
template <class Body>
hipError_t call(const char* name, Body body) {
    return plain_call(name, [&] {
        FORWARD(cuCtxSetCurrent, context(thread.device));
        body();
    });
}

// Every live handle and allocation is on record, with its device and the handle that it dies with.
enum class Kind { stream, event, module, kernel, graph, node, ready_graph, memory, pinned };
enum class Owner { this_device, any_device };

void remember(Kind kind, const void* handle, const void* parent = nullptr);
void require_live(Kind kind, const void* handle, Owner owner = Owner::this_device);
void forget(Kind kind, const void* handle);
void forget_device();

// A live handle as the driver's type. HIP's handles here are the driver's own.
template <class Handle>
Handle live(Kind kind, void* handle, Owner owner = Owner::this_device) {
    require_live(kind, handle, owner);
    return static_cast<Handle>(handle);
}

// As `live`, for a handle that is about to be destroyed.
template <class Handle>
Handle dying(Kind kind, void* handle) {
    forget(kind, handle);
    return static_cast<Handle>(handle);
}

// Puts a new handle on record, and gives it to the caller.
template <class Handle>
void give(Handle* out, Kind kind, void* handle, const void* parent = nullptr) {
    remember(kind, handle, parent);
    *out = static_cast<Handle>(handle);
}

inline CUstream stream_of(hipStream_t stream) {
    return stream ? live<CUstream>(Kind::stream, stream) : nullptr;
}

inline CUdeviceptr address_of(const void* pointer) {
    return reinterpret_cast<CUdeviceptr>(pointer);
}

// Checked translations that a stream and a graph both need.
CUDA_MEMCPY3D translate(const hipMemcpy3DParms& copy);
CUDA_KERNEL_NODE_PARAMS translate(const hipKernelNodeParams& launch);

}  // namespace stand_in
