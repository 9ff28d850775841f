//! The one table of events. It generates `Event`, the handlers of `Agent`, and the callbacks.
//!
//! A row reads: variant, C slot, C constant, capabilities, first JDK; then the handler. The
//! trampoline of the same name in `entry::trampolines` decodes the C arguments.

macro_rules! with_event_table {
    ($consumer:ident) => { $consumer! {
        /// The JVM can run JNI but has not finished starting. Only at launch; most agents want
        /// [`start`](Agent::start).
        #[doc(alias = "VMStart")]
        VmStart, VMStart, JVMTI_EVENT_VM_START, [], 8;
        fn vm_start(env: &Env);

        /// The JVM is about to exit: the last chance to use it, and the place for a final report.
        /// Other threads are still running. Not sent if the process is killed or crashes. It is too
        /// late to [collect garbage](Live::collect_garbage), and under ZGC and Shenandoah, to call
        /// Java once the heap is nearly full. [`Live::exit`] can still set the exit status.
        ///
        /// This, [`data_dump_request`](Agent::data_dump_request) and
        /// [`load_again`](Agent::load_again) run one at a time, and neither of those begins after
        /// this, so an older report cannot replace a newer one. Each waits at most 10 seconds for
        /// the one before, so that a stuck handler cannot keep the JVM from exiting.
        #[doc(alias = "VMDeath")]
        VmDeath, VMDeath, JVMTI_EVENT_VM_DEATH, [], 8;
        fn vm_death(vm: &Live);

        /// A platform thread is about to run; called on that thread. For the threads that began
        /// before [`start`](Agent::start), see [`Live::threads`].
        #[doc(alias = "ThreadStart")]
        ThreadStart, ThreadStart, JVMTI_EVENT_THREAD_START, [], 8;
        fn thread_start(vm: &Live, thread: &Thread<'_>);

        /// A platform thread has finished its work; called on that thread.
        #[doc(alias = "ThreadEnd")]
        ThreadEnd, ThreadEnd, JVMTI_EVENT_THREAD_END, [], 8;
        fn thread_end(vm: &Live, thread: &Thread<'_>);

        /// A virtual thread is about to run; called on that thread. Never before JDK 21.
        #[doc(alias = "VirtualThreadStart")]
        VirtualThreadStart, VirtualThreadStart, JVMTI_EVENT_VIRTUAL_THREAD_START,
        [SUPPORT_VIRTUAL_THREADS], 21;
        fn virtual_thread_start(vm: &Live, thread: &Thread<'_>);

        /// A virtual thread has finished its work; called on that thread. Never before JDK 21.
        #[doc(alias = "VirtualThreadEnd")]
        VirtualThreadEnd, VirtualThreadEnd, JVMTI_EVENT_VIRTUAL_THREAD_END,
        [SUPPORT_VIRTUAL_THREADS], 21;
        fn virtual_thread_end(vm: &Live, thread: &Thread<'_>);

        /// The JVM has a class's bytes, to load or redefine it, and the handler may replace them.
        /// It sees every class except those that its own Java loads. So it can run inside another of
        /// the agent's calls into Java, and must not wait for a lock that the caller holds. While the
        /// boot loader loads a class, Java is refused.
        #[doc(alias = "ClassFileLoadHook")]
        ClassFileLoadHook, ClassFileLoadHook, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, [], 8;
        fn class_file_load_hook(env: &Env, event: &mut ClassFile<'_>);

        /// A class was loaded. Its methods and fields cannot be listed until it is prepared.
        #[doc(alias = "ClassLoad")]
        ClassLoad, ClassLoad, JVMTI_EVENT_CLASS_LOAD, [], 8;
        fn class_load(env: &Env, class: &Class<'_>);

        /// A class was prepared and none of its code has run: the time to set breakpoints and
        /// watches, and to bind native methods. The JVM's first classes send no event, and take no
        /// breakpoint until it has started; see [`Live::prepared_classes`].
        #[doc(alias = "ClassPrepare")]
        ClassPrepare, ClassPrepare, JVMTI_EVENT_CLASS_PREPARE, [], 8;
        fn class_prepare(env: &Env, class: &Class<'_>);

        /// An exception was thrown. Only at launch.
        #[doc(alias = "Exception")]
        Exception, Exception, JVMTI_EVENT_EXCEPTION, [GENERATE_EXCEPTION_EVENTS], 8;
        fn exception(vm: &Live, event: &Thrown<'_>);

        /// An exception was caught at `location`. Only at launch.
        #[doc(alias = "ExceptionCatch")]
        ExceptionCatch, ExceptionCatch, JVMTI_EVENT_EXCEPTION_CATCH, [GENERATE_EXCEPTION_EVENTS], 8;
        fn exception_catch(vm: &Live, location: &Location<'_>, exception: &Object<'_>);

        /// A thread is about to run the bytecode at `location`. Very slow: make it
        /// [`Deferred`](crate::Delivery::Deferred), and subscribe one thread for a while. Only at
        /// launch. A step onto a breakpoint gives this event first, and then that one.
        #[doc(alias = "SingleStep")]
        SingleStep, SingleStep, JVMTI_EVENT_SINGLE_STEP, [GENERATE_SINGLE_STEP_EVENTS], 8;
        fn single_step(vm: &Live, location: &Location<'_>);

        /// A frame marked with [`Frame::notify_pop`](crate::thread::Frame::notify_pop) is ending.
        /// Only at launch. Before JDK 25 the handler cannot call a Java method or load a class.
        #[doc(alias = "FramePop")]
        FramePop, FramePop, JVMTI_EVENT_FRAME_POP, [GENERATE_FRAME_POP_EVENTS], 8;
        fn frame_pop(vm: &Live, method: &Method<'_>, by_exception: bool);

        /// A thread reached a [breakpoint](Location::set_breakpoint). Only at launch.
        ///
        /// The handler may block, as a debugger does until its next command. So may `single_step`.
        #[doc(alias = "Breakpoint")]
        Breakpoint, Breakpoint, JVMTI_EVENT_BREAKPOINT, [GENERATE_BREAKPOINT_EVENTS], 8;
        fn breakpoint(vm: &Live, location: &Location<'_>);

        /// A [watched](crate::java::Field::watch_access) field is about to be read. Only at launch.
        #[doc(alias = "FieldAccess")]
        FieldAccess, FieldAccess, JVMTI_EVENT_FIELD_ACCESS, [GENERATE_FIELD_ACCESS_EVENTS], 8;
        fn field_access(vm: &Live, event: &FieldUse<'_>);

        /// A [watched](crate::java::Field::watch_modification) field is about to be given `value`.
        /// Only at launch.
        #[doc(alias = "FieldModification")]
        FieldModification, FieldModification, JVMTI_EVENT_FIELD_MODIFICATION,
        [GENERATE_FIELD_MODIFICATION_EVENTS], 8;
        fn field_modification(vm: &Live, event: &FieldUse<'_>, value: &Value<'_>);

        /// A method was entered. While this is enabled the JVM only interprets, which is many times
        /// slower. Only at launch. A probe, from the feature `probe`, has neither limit.
        #[doc(alias = "MethodEntry")]
        MethodEntry, MethodEntry, JVMTI_EVENT_METHOD_ENTRY, [GENERATE_METHOD_ENTRY_EVENTS], 8;
        fn method_entry(vm: &Live, method: &Method<'_>);

        /// A method is returning or throwing. As costly as [`method_entry`](Agent::method_entry).
        /// Only at launch.
        #[doc(alias = "MethodExit")]
        MethodExit, MethodExit, JVMTI_EVENT_METHOD_EXIT, [GENERATE_METHOD_EXIT_EVENTS], 8;
        fn method_exit(vm: &Live, event: &MethodExit<'_>);

        /// A native method is being bound to its code.
        #[doc(alias = "NativeMethodBind")]
        NativeMethodBind, NativeMethodBind, JVMTI_EVENT_NATIVE_METHOD_BIND,
        [GENERATE_NATIVE_METHOD_BIND_EVENTS], 8;
        fn native_method_bind(env: &Env, event: &mut NativeBinding<'_>);

        /// A method was compiled. The handler cannot run Java. See also [`Live::replay`].
        /// JDK 8 needs update 382, and JDK 11 update 9; JDK 9, 10 and 12 to 14 are refused.
        #[doc(alias = "CompiledMethodLoad")]
        CompiledMethodLoad, CompiledMethodLoad, JVMTI_EVENT_COMPILED_METHOD_LOAD,
        [GENERATE_COMPILED_METHOD_LOAD_EVENTS], 8;
        fn compiled_method_load(env: &Env, event: &CompiledMethod<'_>);

        /// The compiled code at `address` was discarded. The method's class may be gone, so only
        /// its id is given.
        #[doc(alias = "CompiledMethodUnload")]
        CompiledMethodUnload, CompiledMethodUnload, JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
        [GENERATE_COMPILED_METHOD_LOAD_EVENTS], 8;
        fn compiled_method_unload(env: &Env, method: MethodId, address: usize);

        /// The JVM generated code of its own, such as the interpreter or a stub, at these addresses.
        /// See also [`Live::replay`].
        #[doc(alias = "DynamicCodeGenerated")]
        DynamicCodeGenerated, DynamicCodeGenerated, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, [], 8;
        fn dynamic_code_generated(env: &Env, name: &str, code: Range<usize>);

        /// The user asked for a report, with `kill -QUIT` or `jcmd PID JVMTI.data_dump`.
        #[doc(alias = "DataDumpRequest")]
        DataDumpRequest, DataDumpRequest, JVMTI_EVENT_DATA_DUMP_REQUEST, [], 8;
        fn data_dump_request(vm: &Live);

        /// A thread is about to wait in `Object.wait`.
        #[doc(alias = "MonitorWait")]
        MonitorWait, MonitorWait, JVMTI_EVENT_MONITOR_WAIT, [GENERATE_MONITOR_EVENTS], 8;
        fn monitor_wait(vm: &Live, object: &Object<'_>, timeout: Option<Duration>);

        /// A thread has finished waiting in `Object.wait`.
        #[doc(alias = "MonitorWaited")]
        MonitorWaited, MonitorWaited, JVMTI_EVENT_MONITOR_WAITED, [GENERATE_MONITOR_EVENTS], 8;
        fn monitor_waited(vm: &Live, object: &Object<'_>, timed_out: bool);

        /// A thread is about to block on a monitor that another thread holds.
        ///
        /// Neither this nor the next event comes for the lock that JDK 8's own collections take.
        #[doc(alias = "MonitorContendedEnter")]
        MonitorContendedEnter, MonitorContendedEnter, JVMTI_EVENT_MONITOR_CONTENDED_ENTER,
        [GENERATE_MONITOR_EVENTS], 8;
        fn monitor_contended_enter(vm: &Live, object: &Object<'_>);

        /// A thread has got the monitor that it blocked on.
        #[doc(alias = "MonitorContendedEntered")]
        MonitorContendedEntered, MonitorContendedEntered, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
        [GENERATE_MONITOR_EVENTS], 8;
        fn monitor_contended_entered(vm: &Live, object: &Object<'_>);

        /// The JVM ran out of heap, Metaspace or threads. On one of the JVM's hidden threads, such
        /// as a compiler's, [`Env::live`] gives `None`.
        #[doc(alias = "ResourceExhausted")]
        ResourceExhausted, ResourceExhausted, JVMTI_EVENT_RESOURCE_EXHAUSTED,
        [GENERATE_RESOURCE_EXHAUSTION_HEAP_EVENTS, GENERATE_RESOURCE_EXHAUSTION_THREADS_EVENTS], 8;
        fn resource_exhausted(env: &Env, event: &Exhaustion<'_>);

        /// A stop-the-world GC pause began. A concurrent collection has several. The JVM does not
        /// wait for the handler: see [`Pause`].
        #[doc(alias = "GarbageCollectionStart")]
        GarbageCollectionStart, GarbageCollectionStart, JVMTI_EVENT_GARBAGE_COLLECTION_START,
        [GENERATE_GARBAGE_COLLECTION_EVENTS], 8;
        fn garbage_collection_start(pause: &Pause);

        /// A GC pause ended.
        #[doc(alias = "GarbageCollectionFinish")]
        GarbageCollectionFinish, GarbageCollectionFinish, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
        [GENERATE_GARBAGE_COLLECTION_EVENTS], 8;
        fn garbage_collection_finish(pause: &Pause);

        /// An object that was [tagged](crate::heap::Heap::set_tag) has been freed. From JDK 17 this
        /// comes some time after the collection. The handler also adds
        /// [`TAG_OBJECTS`](crate::Capabilities::TAG_OBJECTS).
        #[doc(alias = "ObjectFree")]
        ObjectFree, ObjectFree, JVMTI_EVENT_OBJECT_FREE,
        [GENERATE_OBJECT_FREE_EVENTS, TAG_OBJECTS], 8;
        fn object_free(pause: &Pause, tag: i64);

        /// The JVM allocated an object by a way that bytecode does not show, such as reflection.
        #[doc(alias = "VMObjectAlloc")]
        VmObjectAlloc, VMObjectAlloc, JVMTI_EVENT_VM_OBJECT_ALLOC,
        [GENERATE_VM_OBJECT_ALLOC_EVENTS], 8;
        fn vm_object_alloc(vm: &Live, event: &Allocation<'_>);

        /// An allocation was sampled; see [`Env::set_sampling_interval`]. Never before JDK 11. On
        /// JDK 19 to 21, nothing is sampled while a native thread attaches.
        #[doc(alias = "SampledObjectAlloc")]
        SampledObjectAlloc, SampledObjectAlloc, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC,
        [GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS], 11;
        fn sampled_object_alloc(vm: &Live, event: &Allocation<'_>);
    }};
}
pub(crate) use with_event_table;
