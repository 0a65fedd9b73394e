//! The nodes of a graph, the edges that let a kernel start early, and loops. Each function needs the
//! device entered, and has the conditions of its namesake in `Vendor`.

use std::ptr;

use gpu_core::backend::{
    CompileOptions, GraphHandle, GraphNode, KernelHandle, Outcome, Overlap, Status,
};
use gpu_vendor::device::{
    AlignedBinary, GraphNodeHandle, GraphTemplate, LoopCondition, NodePlace, Vendor,
};
use gpu_vendor::table::Code;

use crate::device::Nvidia;
use crate::driver::Driver;
use crate::sys::{
    self, CUDA_CONDITIONAL_NODE_PARAMS, CUcontext, CUgraphEdgeData, CUgraphNodeParams, DriverCalls,
};
use crate::{module, params};

/// The first compute capability with `griddepcontrol`.
const OVERLAPPING_MAJOR: u32 = 9;

fn edge(overlap: Overlap) -> Option<CUgraphEdgeData> {
    let from_port = match overlap {
        Overlap::AfterExit => sys::CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
        Overlap::AfterStart => sys::CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER,
        _ => return None,
    };
    let r#type = sys::CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    Some(CUgraphEdgeData { from_port, to_port: 0, r#type, reserved: [0; 5] })
}

pub unsafe fn add_node(
    calls: &DriverCalls,
    context: CUcontext,
    NodePlace { template, after, after_count }: NodePlace,
    node: &GraphNode<'_>,
) -> Outcome<GraphNodeHandle> {
    let mut added = ptr::null_mut();
    let out = &raw mut added;
    // SAFETY: the caller's promise; each call copies its parameters and writes one handle.
    Nvidia::check(unsafe {
        match *node {
            GraphNode::Launch(request) => {
                let kernel = params::kernel(&request);
                match edge(request.overlap) {
                    Some(edge) if after_count == 1 && calls.cuGraphAddDependencies_v2.is_ok() => {
                        let alone =
                            calls.cuGraphAddKernelNode(out, template, ptr::null(), 0, &kernel);
                        Nvidia::check(alone)?;
                        calls.cuGraphAddDependencies_v2(template, after, out, &edge, 1)
                    }
                    _ => calls.cuGraphAddKernelNode(out, template, after, after_count, &kernel),
                }
            }
            GraphNode::Copy(copy) => {
                let copy = params::copy(&copy);
                calls.cuGraphAddMemcpyNode(out, template, after, after_count, &copy, context)
            }
            GraphNode::Fill { dst, value, unit, count } => {
                let fill = params::fill(dst, value, unit, count);
                calls.cuGraphAddMemsetNode(out, template, after, after_count, &fill, context)
            }
            _ => return Err(Status::unsupported("that kind of graph node")),
        }
    })?;
    Ok(added)
}

pub unsafe fn replace_node(
    calls: &DriverCalls,
    context: CUcontext,
    (graph, old): (GraphHandle, GraphNodeHandle),
    new: &GraphNode<'_>,
) -> Outcome<Code> {
    // SAFETY: the caller's promise; each call copies its parameters.
    unsafe {
        match *new {
            GraphNode::Launch(request) => {
                calls.cuGraphExecKernelNodeSetParams(graph, old, &params::kernel(&request))
            }
            GraphNode::Copy(copy) => {
                calls.cuGraphExecMemcpyNodeSetParams(graph, old, &params::copy(&copy), context)
            }
            GraphNode::Fill { dst, value, unit, count } => {
                let fill = params::fill(dst, value, unit, count);
                calls.cuGraphExecMemsetNodeSetParams(graph, old, &fill, context)
            }
            _ => Err(Status::unsupported("that kind of graph node")),
        }
    }
}

/// The kernel of `decide.ptx`, and how soon it may start.
#[derive(Clone, Copy, Debug)]
pub struct Decider(KernelHandle, Overlap);

impl Decider {
    /// Loads it for good, on a device whose compute capability starts with `major`.
    pub fn load(driver: &Driver, major: u32) -> Outcome<Self> {
        let (target, wait, overlap) = match major >= OVERLAPPING_MAJOR {
            true => ("sm_90", "griddepcontrol.wait;", Overlap::AfterStart),
            false => ("sm_50", "", Overlap::None),
        };
        let text = include_str!("decide.ptx").replace("@@target", target).replace("@@wait", wait);
        // SAFETY: the text is PTX, and the second call writes one handle.
        let kernel = unsafe {
            let image = AlignedBinary::new(text.as_bytes());
            let module = module::load(&driver.own, &image, &CompileOptions::new())?;
            let name = c"anygpu_decide".as_ptr();
            Nvidia::output(|kernel| driver.shared.module_kernel(kernel, module, name))?
        };
        Ok(Self(kernel, overlap))
    }
}

pub unsafe fn create_condition(
    calls: &DriverCalls,
    context: CUcontext,
    template: GraphTemplate,
    decider: impl FnOnce() -> Outcome<Decider>,
) -> Outcome<LoopCondition> {
    // SAFETY: the caller's promise; the call writes one handle.
    let handle = unsafe {
        Nvidia::output(|out| calls.cuGraphConditionalHandleCreate(out, template, context, 0, 0))?
    };
    let Decider(kernel, overlap) = decider()?;
    Ok(LoopCondition { handle, kernel, overlap })
}

pub unsafe fn add_loop(
    calls: &DriverCalls,
    context: CUcontext,
    NodePlace { template, after, after_count }: NodePlace,
    condition: &LoopCondition,
) -> Outcome<GraphTemplate> {
    let conditional = CUDA_CONDITIONAL_NODE_PARAMS {
        handle: condition.handle,
        r#type: sys::CU_GRAPH_COND_TYPE_WHILE,
        size: 1,
        phGraph_out: ptr::null_mut(),
        ctx: context,
    };
    let r#type = sys::CU_GRAPH_NODE_TYPE_CONDITIONAL;
    let mut node = CUgraphNodeParams { r#type, reserved0: [0; 3], conditional, _rest: [0; 26] };
    // SAFETY: the caller's promise. The call writes one handle, and points the parameters to the body.
    unsafe {
        Nvidia::output(|out| {
            calls.cuGraphAddNode_v2(out, template, after, ptr::null(), after_count, &mut node)
        })?;
        Ok(*node.conditional.phGraph_out)
    }
}
