// Modules, launches and graphs.
#include <cstdint>

#include "stand_in.h"

using namespace stand_in;

namespace {

CUfunction kernel_of(void* kernel) { return live<CUfunction>(Kind::kernel, kernel); }

// Adds a node through `add(&node, graph, after)`, once the place is checked.
template <class Add>
hipError_t add_node(const char* name, hipGraphNode_t* out, hipGraph_t graph,
                    const hipGraphNode_t* after, size_t count, Add add) {
    return call(name, [&] {
        REQUIRE(count == (after ? 1 : 0));
        CUgraphNode before = after ? live<CUgraphNode>(Kind::node, *after) : nullptr;
        CUgraphNode node;
        add(&node, live<CUgraph>(Kind::graph, graph), after ? &before : nullptr);
        give(out, Kind::node, node, graph);
    });
}

}  // namespace

CUDA_KERNEL_NODE_PARAMS stand_in::translate(const hipKernelNodeParams& launch) {
    const dim3 grid = launch.gridDim, block = launch.blockDim;
    for (uint64_t threads :
         {uint64_t(grid.x) * block.x, uint64_t(grid.y) * block.y, uint64_t(grid.z) * block.z}) {
        REQUIRE(threads > 0 && threads <= UINT32_MAX);
    }
    REQUIRE(launch.sharedMemBytes <= shared_bytes && launch.extra == nullptr);
    CUDA_KERNEL_NODE_PARAMS translated = {};
    translated.func = kernel_of(launch.func);
    translated.gridDimX = grid.x;
    translated.gridDimY = grid.y;
    translated.gridDimZ = grid.z;
    translated.blockDimX = block.x;
    translated.blockDimY = block.y;
    translated.blockDimZ = block.z;
    translated.sharedMemBytes = launch.sharedMemBytes;
    translated.kernelParams = launch.kernelParams;
    return translated;
}

hipError_t hipModuleLoadData(hipModule_t* out, const void* image) {
    return call(__func__, [&] {
        CUmodule module;
        FORWARD(cuModuleLoadDataEx, &module, image, 0, nullptr, nullptr);
        give(out, Kind::module, module);
    });
}

hipError_t hipModuleUnload(hipModule_t module) {
    return call(__func__, [&] { FORWARD(cuModuleUnload, dying<CUmodule>(Kind::module, module)); });
}

hipError_t hipModuleGetFunction(hipFunction_t* out, hipModule_t module, const char* name) {
    return call(__func__, [&] {
        CUfunction kernel;
        FORWARD(cuModuleGetFunction, &kernel, live<CUmodule>(Kind::module, module), name);
        // AMD's kernels need no opt-in for all of their shared memory.
        int static_bytes = 0;
        FORWARD(cuFuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel);
        FORWARD(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                shared_bytes - static_bytes);
        give(out, Kind::kernel, kernel, module);
    });
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* out, size_t* bytes, hipModule_t module,
                              const char* name) {
    return call(__func__, [&] {
        CUdeviceptr address;
        FORWARD(cuModuleGetGlobal, &address, bytes, live<CUmodule>(Kind::module, module), name);
        *out = reinterpret_cast<void*>(address);
    });
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t kernel) {
    return call(__func__, [&] {
        auto get = [&](CUfunction_attribute twin) {
            FORWARD(cuFuncGetAttribute, value, twin, kernel_of(kernel));
        };
        switch (attribute) {
            case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
                return get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
            case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
                return get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
            case HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
                return get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
            case HIP_FUNC_ATTRIBUTE_NUM_REGS:
                return get(CU_FUNC_ATTRIBUTE_NUM_REGS);
            default:
                violation("the attribute is one that the back end reports");
        }
    });
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t kernel,
                                                              int threads, size_t dynamic_bytes) {
    return call(__func__, [&] {
        REQUIRE(threads > 0);
        FORWARD(cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, kernel_of(kernel), threads,
                dynamic_bytes);
    });
}

hipError_t hipModuleLaunchKernel(hipFunction_t kernel, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned dynamic_bytes, hipStream_t stream,
                                 void** arguments, void** extra) {
    return call(__func__, [&] {
        dim3 grid(grid_x, grid_y, grid_z), block(block_x, block_y, block_z);
        auto checked =
            translate(hipKernelNodeParams{block, extra, kernel, grid, arguments, dynamic_bytes});
        FORWARD(cuLaunchKernel, checked.func, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                dynamic_bytes, stream_of(stream), arguments, nullptr);
    });
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t kernel, unsigned grid_x, unsigned grid_y,
                                            unsigned grid_z, unsigned block_x, unsigned block_y,
                                            unsigned block_z, unsigned dynamic_bytes,
                                            hipStream_t stream, void** arguments) {
    return call(__func__, [&] {
        FORWARD(cuLaunchCooperativeKernel, kernel_of(kernel), grid_x, grid_y, grid_z, block_x,
                block_y, block_z, dynamic_bytes, stream_of(stream), arguments);
    });
}

hipError_t hipGraphCreate(hipGraph_t* out, unsigned flags) {
    return call(__func__, [&] {
        REQUIRE(flags == 0);
        CUgraph graph;
        FORWARD(cuGraphCreate, &graph, 0);
        give(out, Kind::graph, graph);
    });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
    return call(__func__, [&] { FORWARD(cuGraphDestroy, dying<CUgraph>(Kind::graph, graph)); });
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t* out, hipGraph_t graph, const hipGraphNode_t* after,
                                 size_t count, const hipKernelNodeParams* launch) {
    return add_node(__func__, out, graph, after, count, [&](auto node, auto to, auto before) {
        CUDA_KERNEL_NODE_PARAMS translated = translate(*launch);
        FORWARD(cuGraphAddKernelNode, node, to, before, count, &translated);
    });
}

hipError_t hipGraphAddMemcpyNode(hipGraphNode_t* out, hipGraph_t graph, const hipGraphNode_t* after,
                                 size_t count, const hipMemcpy3DParms* copy) {
    return add_node(__func__, out, graph, after, count, [&](auto node, auto to, auto before) {
        CUDA_MEMCPY3D translated = translate(*copy);
        FORWARD(cuGraphAddMemcpyNode, node, to, before, count, &translated, context(thread.device));
    });
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t* out, hipGraph_t graph, const hipGraphNode_t* after,
                                 size_t count, const hipMemsetParams* fill) {
    return add_node(__func__, out, graph, after, count, [&](auto node, auto to, auto before) {
        REQUIRE(fill->height == 1 && fill->width > 0);
        REQUIRE(fill->elementSize == 1 || fill->elementSize == 4);
        CUDA_MEMSET_NODE_PARAMS translated = {};
        translated.dst = address_of(fill->dst);
        translated.value = fill->value;
        translated.elementSize = fill->elementSize;
        translated.width = fill->width;
        translated.height = fill->height;
        FORWARD(cuGraphAddMemsetNode, node, to, before, count, &translated, context(thread.device));
    });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* out, hipGraph_t graph,
                                        unsigned long long flags) {
    return call(__func__, [&] {
        REQUIRE(flags == 0);
        CUgraphExec ready;
        FORWARD(cuGraphInstantiateWithFlags, &ready, live<CUgraph>(Kind::graph, graph), 0);
        give(out, Kind::ready_graph, ready);
    });
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t ready, hipGraphNode_t node,
                                           const hipKernelNodeParams* launch) {
    return call(__func__, [&] {
        CUDA_KERNEL_NODE_PARAMS translated = translate(*launch);
        FORWARD(cuGraphExecKernelNodeSetParams, live<CUgraphExec>(Kind::ready_graph, ready),
                live<CUgraphNode>(Kind::node, node), &translated);
    });
}

hipError_t hipGraphLaunch(hipGraphExec_t ready, hipStream_t stream) {
    return call(__func__, [&] {
        FORWARD(cuGraphLaunch, live<CUgraphExec>(Kind::ready_graph, ready), stream_of(stream));
    });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t ready) {
    return call(__func__,
                [&] { FORWARD(cuGraphExecDestroy, dying<CUgraphExec>(Kind::ready_graph, ready)); });
}
