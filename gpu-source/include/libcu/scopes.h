// The names that `cuda` gives to orders and scopes.
#ifndef ANYGPU_LIBCU_SCOPES_H
#define ANYGPU_LIBCU_SCOPES_H
#include <anygpu/libcu/memory_model.h>
#include <anygpu/libcu/standard.h>

namespace cuda {

using gpu::extended::thread_scope, gpu::extended::thread_scope_system;
using gpu::extended::thread_scope_block, gpu::extended::thread_scope_device;
using gpu::extended::thread_scope_thread;
using std::memory_order, std::memory_order_relaxed, std::memory_order_consume;
using std::memory_order_acq_rel, std::memory_order_acquire, std::memory_order_release;
using std::memory_order_seq_cst;

}  // namespace cuda

#endif
