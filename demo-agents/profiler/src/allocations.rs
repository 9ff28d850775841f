//! How many bytes a sampled allocation stands for.

pub(crate) use jvmti::hotspot::AllocationWeights as Allocations;
