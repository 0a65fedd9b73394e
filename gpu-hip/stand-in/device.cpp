// Devices, streams and events.
#include <cstring>
#include <map>

#include "stand_in.h"

using namespace stand_in;

namespace {

void require_device(int device) {
    int count = 0;
    FORWARD(cuDeviceGetCount, &count);
    REQUIRE(device >= 0 && device < count);
}

}  // namespace

hipError_t hipGetLastError() {
    hipError_t status = thread.last_error;
    thread.last_error = hipSuccess;
    return status;
}

// The real one says this too of a number that it has no name for.
const char* hipGetErrorName(hipError_t) { return "hipErrorUnknown"; }

hipError_t hipRuntimeGetVersion(int* version) {
    return plain_call(__func__, [&] { *version = HIP_VERSION; });
}

hipError_t hipInit(unsigned flags) {
    return plain_call(__func__, [&] {
        REQUIRE(flags == 0);
        FORWARD(cuInit, 0);
    });
}

hipError_t hipGetDeviceCount(int* count) {
    return plain_call(__func__, [&] { FORWARD(cuDeviceGetCount, count); });
}

hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
    return plain_call(__func__, [&] { FORWARD(cuDeviceGet, device, ordinal); });
}

hipError_t hipGetDevice(int* device) {
    return plain_call(__func__, [&] { *device = thread.device; });
}

hipError_t hipSetDevice(int device) {
    return plain_call(__func__, [&] {
        require_device(device);
        thread.device = device;
    });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
    static const std::map<hipDeviceAttribute_t, CUdevice_attribute> twins = {
        {hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
         CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
        {hipDeviceAttributeMaxRegistersPerBlock, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
        {hipDeviceAttributeMaxRegistersPerMultiprocessor,
         CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
        {hipDeviceAttributeMemoryClockRate, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
        {hipDeviceAttributeMemoryBusWidth, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
        {hipDeviceAttributeL2CacheSize, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
        {hipDeviceAttributeIntegrated, CU_DEVICE_ATTRIBUTE_INTEGRATED},
        {hipDeviceAttributeCanMapHostMemory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY},
        {hipDeviceAttributeConcurrentKernels, CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS},
        {hipDeviceAttributeCooperativeLaunch, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH},
    };
    return plain_call(__func__, [&] {
        require_device(device);
        REQUIRE(twins.count(attribute) == 1);
        FORWARD(cuDeviceGetAttribute, value, twins.at(attribute), device);
    });
}

// The header renames this to its versioned symbol.
hipError_t hipGetDeviceProperties(hipDeviceProp_t* out, int device) {
    return plain_call(__func__, [&] {
        require_device(device);
        auto get = [&](CUdevice_attribute attribute) {
            int value = 0;
            FORWARD(cuDeviceGetAttribute, &value, attribute, device);
            return value;
        };
        hipDeviceProp_t& properties = *out = {};
        FORWARD(cuDeviceGetName, properties.name, sizeof properties.name / 2, device);
        std::strcat(properties.name, " (HIP stand-in)");
        std::strcpy(properties.gcnArchName, target);
        FORWARD(cuDeviceGetUuid_v2, reinterpret_cast<CUuuid*>(&properties.uuid), device);
        FORWARD(cuDeviceTotalMem, &properties.totalGlobalMem, device);
        properties.major = 11;
        properties.minor = 0;
        properties.sharedMemPerBlock = shared_bytes;
        properties.warpSize = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
        properties.maxThreadsPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
        properties.maxThreadsDim[0] = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
        properties.maxThreadsDim[1] = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y);
        properties.maxThreadsDim[2] = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
        properties.maxGridSize[0] = get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
        properties.maxGridSize[1] = get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y);
        properties.maxGridSize[2] = get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
        properties.clockRate = get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
        properties.totalConstMem = get(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
        properties.multiProcessorCount = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
        properties.maxThreadsPerMultiProcessor =
            get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
        properties.pciDomainID = get(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);
        properties.pciBusID = get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
        properties.pciDeviceID = get(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
        properties.managedMemory = get(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY);
        properties.concurrentManagedAccess = get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
        properties.memoryPoolsSupported = get(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
    });
}

hipError_t hipDeviceSynchronize() {
    return call(__func__, [&] { forward(DRIVER(cuCtxSynchronize)()); });
}

hipError_t hipDeviceReset() {
    return plain_call(__func__, [&] {
        forget_device();
        FORWARD(cuDevicePrimaryCtxReset, thread.device);
    });
}

hipError_t hipDeviceCanAccessPeer(int* can, int device, int peer) {
    return plain_call(__func__, [&] { FORWARD(cuDeviceCanAccessPeer, can, device, peer); });
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags) {
    return call(__func__, [&] {
        REQUIRE(flags == 0 && peer != thread.device);
        FORWARD(cuCtxEnablePeerAccess, context(peer), 0);
    });
}

// HIP's priorities are -1, 0 and 1. The driver clamps them to its own.
hipError_t hipDeviceGetStreamPriorityRange(int* lowest, int* highest) {
    return plain_call(__func__, [&] {
        *lowest = 1;
        *highest = -1;
    });
}

hipError_t hipStreamCreateWithPriority(hipStream_t* out, unsigned flags, int priority) {
    return call(__func__, [&] {
        REQUIRE(flags == hipStreamNonBlocking && priority >= -1 && priority <= 1);
        CUstream stream;
        FORWARD(cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, priority);
        give(out, Kind::stream, stream);
    });
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    return call(__func__, [&] { FORWARD(cuStreamDestroy, dying<CUstream>(Kind::stream, stream)); });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    return call(__func__, [&] { FORWARD(cuStreamSynchronize, stream_of(stream)); });
}

hipError_t hipStreamQuery(hipStream_t stream) {
    return call(__func__, [&] { FORWARD(cuStreamQuery, stream_of(stream)); });
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    return call(__func__, [&] {
        REQUIRE(flags == 0);
        auto awaited = live<CUevent>(Kind::event, event, Owner::any_device);
        FORWARD(cuStreamWaitEvent, stream_of(stream), awaited, 0);
    });
}

hipError_t hipStreamWriteValue64(hipStream_t stream, void* to, uint64_t value, unsigned flags) {
    return call(__func__, [&] {
        REQUIRE(flags == 0 && address_of(to) % sizeof value == 0);
        FORWARD(cuStreamWriteValue64, stream_of(stream), address_of(to), value, 0);
    });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* out, unsigned flags) {
    return call(__func__, [&] {
        REQUIRE((flags & ~(hipEventBlockingSync | hipEventDisableTiming)) == 0);
        unsigned translated = CU_EVENT_DEFAULT;
        if (flags & hipEventBlockingSync) translated |= CU_EVENT_BLOCKING_SYNC;
        if (flags & hipEventDisableTiming) translated |= CU_EVENT_DISABLE_TIMING;
        CUevent event;
        FORWARD(cuEventCreate, &event, translated);
        give(out, Kind::event, event);
    });
}

hipError_t hipEventDestroy(hipEvent_t event) {
    return call(__func__, [&] { FORWARD(cuEventDestroy, dying<CUevent>(Kind::event, event)); });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    return call(__func__, [&] {
        FORWARD(cuEventRecord, live<CUevent>(Kind::event, event), stream_of(stream));
    });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    return call(__func__, [&] { FORWARD(cuEventSynchronize, live<CUevent>(Kind::event, event)); });
}

hipError_t hipEventQuery(hipEvent_t event) {
    return call(__func__, [&] { FORWARD(cuEventQuery, live<CUevent>(Kind::event, event)); });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
    return call(__func__, [&] {
        FORWARD(cuEventElapsedTime, milliseconds, live<CUevent>(Kind::event, start),
                live<CUevent>(Kind::event, end));
    });
}
