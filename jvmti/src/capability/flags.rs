//! The set of capabilities.

use std::fmt;

use crate::sys::{capability as bit, jvmtiCapabilities};

bitflags::bitflags! {
    /// Optional features of JVMTI, which an agent must add before it uses them.
    ///
    /// A handler adds the capability of its event, and a breakpoint, watch or suspension adds its
    /// own. Add the others with [`Env::add_capabilities`](crate::Env::add_capabilities). Merely
    /// holding some of them slows the JVM, so the library adds none that you did not ask for.
    ///
    /// The notes on when each can be had describe HotSpot.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Capabilities: u128 {
        /// Tags and heap walks. On JDK 8, adding it in `new` at launch turns class data sharing
        /// off, as does an `object_free` handler; adding it in `start` does not.
        #[doc(alias = "can_tag_objects")]
        const TAG_OBJECTS = 1 << bit::can_tag_objects;
        /// Watches on writes to a field. Only at launch, and for one agent at a time.
        #[doc(alias = "can_generate_field_modification_events")]
        const GENERATE_FIELD_MODIFICATION_EVENTS = 1 << bit::can_generate_field_modification_events;
        /// Watches on reads of a field. Only at launch, and for one agent at a time.
        #[doc(alias = "can_generate_field_access_events")]
        const GENERATE_FIELD_ACCESS_EVENTS = 1 << bit::can_generate_field_access_events;
        /// A method's bytecode.
        #[doc(alias = "can_get_bytecodes")]
        const GET_BYTECODES = 1 << bit::can_get_bytecodes;
        /// Whether the compiler made up a field or method.
        #[doc(alias = "can_get_synthetic_attribute")]
        const GET_SYNTHETIC_ATTRIBUTE = 1 << bit::can_get_synthetic_attribute;
        /// The monitors that a thread holds. Only at launch.
        #[doc(alias = "can_get_owned_monitor_info")]
        const GET_OWNED_MONITOR_INFO = 1 << bit::can_get_owned_monitor_info;
        /// The monitor that a thread is waiting for. Only at launch.
        #[doc(alias = "can_get_current_contended_monitor")]
        const GET_CURRENT_CONTENDED_MONITOR = 1 << bit::can_get_current_contended_monitor;
        /// Who holds and awaits an object's monitor.
        #[doc(alias = "can_get_monitor_info")]
        const GET_MONITOR_INFO = 1 << bit::can_get_monitor_info;
        /// Popping a frame. Only at launch.
        #[doc(alias = "can_pop_frame")]
        const POP_FRAME = 1 << bit::can_pop_frame;
        /// Replacing loaded classes with given bytes.
        #[doc(alias = "can_redefine_classes")]
        const REDEFINE_CLASSES = 1 << bit::can_redefine_classes;
        /// Interrupting and stopping threads.
        #[doc(alias = "can_signal_thread")]
        const SIGNAL_THREAD = 1 << bit::can_signal_thread;
        /// A class's source file.
        #[doc(alias = "can_get_source_file_name")]
        const GET_SOURCE_FILE_NAME = 1 << bit::can_get_source_file_name;
        /// Line tables.
        #[doc(alias = "can_get_line_numbers")]
        const GET_LINE_NUMBERS = 1 << bit::can_get_line_numbers;
        /// A class's debug extension. Only at launch.
        #[doc(alias = "can_get_source_debug_extension")]
        const GET_SOURCE_DEBUG_EXTENSION = 1 << bit::can_get_source_debug_extension;
        /// Local variables and their tables. Only at launch.
        #[doc(alias = "can_access_local_variables")]
        const ACCESS_LOCAL_VARIABLES = 1 << bit::can_access_local_variables;
        /// Methods listed in class file order. Only at launch.
        #[doc(alias = "can_maintain_original_method_order")]
        const MAINTAIN_ORIGINAL_METHOD_ORDER = 1 << bit::can_maintain_original_method_order;
        /// Single steps. Only at launch.
        #[doc(alias = "can_generate_single_step_events")]
        const GENERATE_SINGLE_STEP_EVENTS = 1 << bit::can_generate_single_step_events;
        /// Exception events. Only at launch.
        #[doc(alias = "can_generate_exception_events")]
        const GENERATE_EXCEPTION_EVENTS = 1 << bit::can_generate_exception_events;
        /// Frame pop events. Only at launch.
        #[doc(alias = "can_generate_frame_pop_events")]
        const GENERATE_FRAME_POP_EVENTS = 1 << bit::can_generate_frame_pop_events;
        /// Breakpoints. Only at launch, and for one agent at a time.
        #[doc(alias = "can_generate_breakpoint_events")]
        const GENERATE_BREAKPOINT_EVENTS = 1 << bit::can_generate_breakpoint_events;
        /// Suspending threads. For one agent at a time.
        #[doc(alias = "can_suspend")]
        const SUSPEND = 1 << bit::can_suspend;
        /// Redefining every class that can be modified.
        #[doc(alias = "can_redefine_any_class")]
        const REDEFINE_ANY_CLASS = 1 << bit::can_redefine_any_class;
        /// The current thread's CPU time.
        #[doc(alias = "can_get_current_thread_cpu_time")]
        const GET_CURRENT_THREAD_CPU_TIME = 1 << bit::can_get_current_thread_cpu_time;
        /// Any thread's CPU time.
        #[doc(alias = "can_get_thread_cpu_time")]
        const GET_THREAD_CPU_TIME = 1 << bit::can_get_thread_cpu_time;
        /// Method entry events. Only at launch.
        #[doc(alias = "can_generate_method_entry_events")]
        const GENERATE_METHOD_ENTRY_EVENTS = 1 << bit::can_generate_method_entry_events;
        /// Method exit events. Only at launch.
        #[doc(alias = "can_generate_method_exit_events")]
        const GENERATE_METHOD_EXIT_EVENTS = 1 << bit::can_generate_method_exit_events;
        /// The class file hook for every class.
        #[doc(alias = "can_generate_all_class_hook_events")]
        const GENERATE_ALL_CLASS_HOOK_EVENTS = 1 << bit::can_generate_all_class_hook_events;
        /// Events for compiled code.
        #[doc(alias = "can_generate_compiled_method_load_events")]
        const GENERATE_COMPILED_METHOD_LOAD_EVENTS = 1 << bit::can_generate_compiled_method_load_events;
        /// Events for waiting on and contending for monitors.
        #[doc(alias = "can_generate_monitor_events")]
        const GENERATE_MONITOR_EVENTS = 1 << bit::can_generate_monitor_events;
        /// Events for objects that the JVM allocates itself.
        #[doc(alias = "can_generate_vm_object_alloc_events")]
        const GENERATE_VM_OBJECT_ALLOC_EVENTS = 1 << bit::can_generate_vm_object_alloc_events;
        /// Events for the binding of native methods.
        #[doc(alias = "can_generate_native_method_bind_events")]
        const GENERATE_NATIVE_METHOD_BIND_EVENTS = 1 << bit::can_generate_native_method_bind_events;
        /// Events for the start and finish of GC pauses.
        #[doc(alias = "can_generate_garbage_collection_events")]
        const GENERATE_GARBAGE_COLLECTION_EVENTS = 1 << bit::can_generate_garbage_collection_events;
        /// Events for tagged objects that are freed.
        #[doc(alias = "can_generate_object_free_events")]
        const GENERATE_OBJECT_FREE_EVENTS = 1 << bit::can_generate_object_free_events;
        /// Making a method return early. Only at launch.
        #[doc(alias = "can_force_early_return")]
        const FORCE_EARLY_RETURN = 1 << bit::can_force_early_return;
        /// The frames in which a thread took its monitors. Only at launch.
        #[doc(alias = "can_get_owned_monitor_stack_depth_info")]
        const GET_OWNED_MONITOR_STACK_DEPTH_INFO = 1 << bit::can_get_owned_monitor_stack_depth_info;
        /// A class's constant pool.
        #[doc(alias = "can_get_constant_pool")]
        const GET_CONSTANT_POOL = 1 << bit::can_get_constant_pool;
        /// Prefixes for wrapped native methods.
        #[doc(alias = "can_set_native_method_prefix")]
        const SET_NATIVE_METHOD_PREFIX = 1 << bit::can_set_native_method_prefix;
        /// Passing loaded classes through the class file hook again. Add it in `new`.
        #[doc(alias = "can_retransform_classes")]
        const RETRANSFORM_CLASSES = 1 << bit::can_retransform_classes;
        /// Retransforming every class that can be modified.
        #[doc(alias = "can_retransform_any_class")]
        const RETRANSFORM_ANY_CLASS = 1 << bit::can_retransform_any_class;
        /// Events for an exhausted heap.
        #[doc(alias = "can_generate_resource_exhaustion_heap_events")]
        const GENERATE_RESOURCE_EXHAUSTION_HEAP_EVENTS = 1 << bit::can_generate_resource_exhaustion_heap_events;
        /// Events for a thread that cannot be created.
        #[doc(alias = "can_generate_resource_exhaustion_threads_events")]
        const GENERATE_RESOURCE_EXHAUSTION_THREADS_EVENTS = 1 << bit::can_generate_resource_exhaustion_threads_events;
        /// VMStart before the first classes are initialised. Needs JDK 9. Only at launch.
        #[doc(alias = "can_generate_early_vmstart")]
        const GENERATE_EARLY_VMSTART = 1 << bit::can_generate_early_vmstart;
        /// The class file hook for the first classes. Needs JDK 9. Only at launch.
        #[doc(alias = "can_generate_early_class_hook_events")]
        const GENERATE_EARLY_CLASS_HOOK_EVENTS = 1 << bit::can_generate_early_class_hook_events;
        /// Allocation sampling. Needs JDK 11. For one agent at a time.
        #[doc(alias = "can_generate_sampled_object_alloc_events")]
        const GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS = 1 << bit::can_generate_sampled_object_alloc_events;
        /// Events for virtual threads, and suspending them all. Needs JDK 21.
        #[doc(alias = "can_support_virtual_threads")]
        const SUPPORT_VIRTUAL_THREADS = 1 << bit::can_support_virtual_threads;
    }
}

impl Capabilities {
    pub(crate) fn to_raw(self) -> jvmtiCapabilities {
        let word = |i: usize| in_c_order((self.bits() >> (32 * i)) as u32);
        jvmtiCapabilities { bits: std::array::from_fn(word) }
    }

    pub(super) fn from_raw(raw: jvmtiCapabilities) -> Self {
        let bits =
            raw.bits.iter().rfold(0, |bits, &word| bits << 32 | u128::from(in_c_order(word)));
        Self::from_bits_retain(bits)
    }

    /// The first JDK that has all of these.
    pub(super) fn since(self) -> u32 {
        let early = Self::GENERATE_EARLY_VMSTART | Self::GENERATE_EARLY_CLASS_HOOK_EVENTS;
        match self {
            _ if self.intersects(Self::SUPPORT_VIRTUAL_THREADS) => 21,
            _ if self.intersects(Self::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS) => 11,
            _ if self.intersects(early) => 9,
            _ => 8,
        }
    }

    /// Whether HotSpot gives one of these to a single environment at a time.
    pub(super) fn has_one_owner(self) -> bool {
        self.intersects(
            Self::SUSPEND
                | Self::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS
                | Self::GENERATE_BREAKPOINT_EVENTS
                | Self::GENERATE_FIELD_ACCESS_EVENTS
                | Self::GENERATE_FIELD_MODIFICATION_EVENTS,
        )
    }
}

/// C compilers fill bit fields from the top of the word on big-endian machines.
fn in_c_order(word: u32) -> u32 {
    if cfg!(target_endian = "big") { word.reverse_bits() } else { word }
}

/// Writes the names of the flags: `TAG_OBJECTS | SUSPEND`.
impl fmt::Display for Capabilities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        bitflags::parser::to_writer(self, f)
    }
}
