// Allocations, copies and fills.
#include "stand_in.h"

using namespace stand_in;

CUDA_MEMCPY3D stand_in::translate(const hipMemcpy3DParms& copy) {
    const hipExtent& extent = copy.extent;
    REQUIRE(copy.kind == hipMemcpyDefault && !copy.srcArray && !copy.dstArray);
    REQUIRE(extent.width > 0 && extent.height > 0 && extent.depth > 0);
    for (const hipPos& start : {copy.srcPos, copy.dstPos}) {
        REQUIRE(start.x == 0 && start.y == 0 && start.z == 0);
    }
    for (const hipPitchedPtr& array : {copy.srcPtr, copy.dstPtr}) {
        REQUIRE(array.ptr && array.pitch >= extent.width && array.ysize >= extent.height);
    }
    CUDA_MEMCPY3D translated = {};
    translated.srcMemoryType = translated.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    translated.srcDevice = address_of(copy.srcPtr.ptr);
    translated.dstDevice = address_of(copy.dstPtr.ptr);
    if (extent.height > 1 || extent.depth > 1) {
        translated.srcPitch = copy.srcPtr.pitch;
        translated.srcHeight = copy.srcPtr.ysize;
        translated.dstPitch = copy.dstPtr.pitch;
        translated.dstHeight = copy.dstPtr.ysize;
    }
    translated.WidthInBytes = extent.width;
    translated.Height = extent.height;
    translated.Depth = extent.depth;
    return translated;
}

hipError_t hipMalloc(void** out, size_t bytes) {
    return call(__func__, [&] {
        REQUIRE(bytes > 0);
        CUdeviceptr address;
        FORWARD(cuMemAlloc, &address, bytes);
        give(out, Kind::memory, reinterpret_cast<void*>(address));
    });
}

hipError_t hipMallocManaged(void** out, size_t bytes, unsigned flags) {
    return call(__func__, [&] {
        REQUIRE(bytes > 0 && flags == hipMemAttachGlobal);
        CUdeviceptr address;
        FORWARD(cuMemAllocManaged, &address, bytes, CU_MEM_ATTACH_GLOBAL);
        give(out, Kind::memory, reinterpret_cast<void*>(address));
    });
}

hipError_t hipHostMalloc(void** out, size_t bytes, unsigned flags) {
    return call(__func__, [&] {
        REQUIRE(bytes > 0);
        REQUIRE(flags == (hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent));
        void* pinned;
        FORWARD(cuMemHostAlloc, &pinned, bytes,
                CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
        give(out, Kind::pinned, pinned);
    });
}

hipError_t hipFree(void* pointer) {
    return call(__func__,
                [&] { FORWARD(cuMemFree, address_of(dying<void*>(Kind::memory, pointer))); });
}

hipError_t hipHostFree(void* pointer) {
    return call(__func__, [&] { FORWARD(cuMemFreeHost, dying<void*>(Kind::pinned, pointer)); });
}

hipError_t hipMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
    return call(__func__, [&] { FORWARD(cuMemGetInfo, free_bytes, total_bytes); });
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* out, const void* pointer) {
    return call(__func__, [&] {
        REQUIRE(pointer != nullptr);
        unsigned place = 0, managed = 0;
        CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                       CU_POINTER_ATTRIBUTE_IS_MANAGED};
        void* answers[] = {&place, &managed};
        FORWARD(cuPointerGetAttributes, 2, asked, answers, address_of(pointer));
        *out = {};
        out->isManaged = managed != 0;
        out->type = managed                         ? hipMemoryTypeManaged
                    : place == CU_MEMORYTYPE_HOST   ? hipMemoryTypeHost
                    : place == CU_MEMORYTYPE_DEVICE ? hipMemoryTypeDevice
                                                    : hipMemoryTypeUnregistered;
    });
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
    return call(__func__, [&] {
        REQUIRE(kind == hipMemcpyDefault);
        FORWARD(cuMemcpyAsync, address_of(to), address_of(from), bytes, stream_of(stream));
    });
}

hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms* copy, hipStream_t stream) {
    return call(__func__, [&] {
        CUDA_MEMCPY3D translated = translate(*copy);
        FORWARD(cuMemcpy3DAsync, &translated, stream_of(stream));
    });
}

hipError_t hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                              size_t bytes, hipStream_t stream) {
    return call(__func__, [&] {
        REQUIRE(to_device == thread.device);
        FORWARD(cuMemcpyPeerAsync, address_of(to), context(to_device), address_of(from),
                context(from_device), bytes, stream_of(stream));
    });
}

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count, hipStream_t on) {
    return call(__func__,
                [&] { FORWARD(cuMemsetD8Async, address_of(to), value, count, stream_of(on)); });
}

hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t on) {
    return call(__func__, [&] {
        REQUIRE(address_of(to) % sizeof value == 0);
        FORWARD(cuMemsetD32Async, address_of(to), value, count, stream_of(on));
    });
}

hipError_t hipMemPrefetchAsync(const void* pointer, size_t bytes, int device, hipStream_t stream) {
    return call(__func__, [&] {
        REQUIRE(device == hipCpuDeviceId || device == thread.device);
        CUdevice place = device == hipCpuDeviceId ? CU_DEVICE_CPU : device;
        FORWARD(cuMemPrefetchAsync, address_of(pointer), bytes, place, stream_of(stream));
    });
}

hipError_t hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream) {
    return call(__func__, [&] {
        REQUIRE(width > 0 && height > 0 && pitch >= width);
        FORWARD(cuMemsetD2D8Async, address_of(to), pitch, value, width, height, stream_of(stream));
    });
}

hipError_t hipMemAdvise(const void* pointer, size_t bytes, hipMemoryAdvise advice, int device) {
    return call(__func__, [&] {
        REQUIRE(device == hipCpuDeviceId || device == thread.device);
        // The two vendors number these six alike.
        REQUIRE(advice >= hipMemAdviseSetReadMostly && advice <= hipMemAdviseUnsetAccessedBy);
        CUdevice place = device == hipCpuDeviceId ? CU_DEVICE_CPU : device;
        FORWARD(cuMemAdvise, address_of(pointer), bytes, CUmem_advise(advice), place);
    });
}

hipError_t hipHostRegister(void* pointer, size_t bytes, unsigned flags) {
    return call(__func__, [&] {
        REQUIRE(bytes > 0 && flags == (hipHostRegisterPortable | hipHostRegisterMapped));
        FORWARD(cuMemHostRegister, pointer, bytes,
                CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    });
}

hipError_t hipHostUnregister(void* pointer) {
    return call(__func__, [&] { FORWARD(cuMemHostUnregister, pointer); });
}

hipError_t hipHostGetDevicePointer(void** out, void* pointer, unsigned flags) {
    return call(__func__, [&] {
        REQUIRE(flags == 0);
        FORWARD(cuMemHostGetDevicePointer, reinterpret_cast<CUdeviceptr*>(out), pointer, 0);
    });
}
