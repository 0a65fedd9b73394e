// The driver, its contexts, and the record of what is alive.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

#include "stand_in.h"

namespace stand_in {
namespace {

struct Record {
    int device;
    const void* parent;
};

struct State {
    std::mutex mutex;
    std::map<int, CUcontext> contexts;
    std::map<std::pair<Kind, const void*>, Record> records;

    template <class Predicate>
    void erase_if(Predicate is_dead) {
        for (auto entry = records.begin(); entry != records.end();) {
            entry = is_dead(entry->second) ? records.erase(entry) : std::next(entry);
        }
    }
};

// Never destroyed: buffers may be dropped while the process exits.
State& state = *new State;

}  // namespace

thread_local Thread thread;

void* open_library(const char* variable, std::initializer_list<const char*> defaults) {
    if (const char* path = std::getenv(variable)) return dlopen(path, RTLD_NOW);
    for (const char* path : defaults) {
        if (void* library = dlopen(path, RTLD_NOW)) return library;
    }
    return nullptr;
}

void* driver_library() {
    static void* const library = open_library(
        "HIP_STAND_IN_DRIVER", {"libcuda.so.1", "/usr/local/nvidia/lib64/libcuda.so.1"});
    return library;
}

void* driver_symbol(const char* name) {
    if (!driver_library()) throw Failure{hipErrorNoDevice};
    void* address = dlsym(driver_library(), name);
    if (!address) violation((std::string("the driver has ") + name).c_str(), hipErrorNotSupported);
    return address;
}

void violation(const char* rule, hipError_t status) {
    std::fprintf(stderr, "hip stand-in: %s broke a rule: %s\n", thread.call, rule);
    throw Failure{status};
}

void forward(CUresult result) {
    switch (result) {
        case CUDA_SUCCESS:
            return;
        // HIP tells fewer faults apart.
        case CUDA_ERROR_MISALIGNED_ADDRESS:
        case CUDA_ERROR_INVALID_ADDRESS_SPACE:
            throw Failure{hipErrorIllegalAddress};
        case CUDA_ERROR_HARDWARE_STACK_ERROR:
        case CUDA_ERROR_ILLEGAL_INSTRUCTION:
        case CUDA_ERROR_INVALID_PC:
            throw Failure{hipErrorLaunchFailure};
        case CUDA_ERROR_INVALID_SOURCE:
            throw Failure{hipErrorInvalidImage};
        // It took its other numbers from CUDA.
        default:
            throw Failure{static_cast<hipError_t>(result)};
    }
}

CUcontext context(int device) {
    std::lock_guard lock(state.mutex);
    CUcontext& context = state.contexts[device];
    if (!context) FORWARD(cuDevicePrimaryCtxRetain, &context, device);
    return context;
}

void remember(Kind kind, const void* handle, const void* parent) {
    std::lock_guard lock(state.mutex);
    state.records[{kind, handle}] = {thread.device, parent};
}

void require_live(Kind kind, const void* handle, Owner owner) {
    std::lock_guard lock(state.mutex);
    auto found = state.records.find({kind, handle});
    if (found == state.records.end()) {
        violation("the handle is live and of the right kind", hipErrorInvalidHandle);
    }
    if (owner == Owner::this_device && found->second.device != thread.device) {
        violation("the handle's device is current", hipErrorInvalidDevice);
    }
}

void forget(Kind kind, const void* handle) {
    require_live(kind, handle);
    std::lock_guard lock(state.mutex);
    state.records.erase({kind, handle});
    if (kind == Kind::module || kind == Kind::graph) {
        state.erase_if([&](const Record& record) { return record.parent == handle; });
    }
}

void forget_device() {
    std::lock_guard lock(state.mutex);
    state.erase_if([](const Record& record) { return record.device == thread.device; });
    if (state.contexts[thread.device]) DRIVER(cuDevicePrimaryCtxRelease)(thread.device);
    state.contexts.erase(thread.device);
}

}  // namespace stand_in
