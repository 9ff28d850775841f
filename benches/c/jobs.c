/* Each job of `cargo bench` in plain C. The option names the job.
 * It is compiled twice, as two sides with different LABELs, so that C also runs against itself.
 */
#include <jvmti.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define TEXT(word) #word
#define QUOTED(word) TEXT(word)

enum { MAX_FRAMES = 256 };

static atomic_ullong total;
static jrawMonitorID monitor;
static unsigned long long guarded;

static void add(unsigned long long amount) {
    atomic_fetch_add_explicit(&total, amount, memory_order_relaxed);
}

static void JNICALL do_nothing(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method) {}

static void JNICALL add_names(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method) {
    jclass type;
    char *type_name, *method_name;
    if ((*env)->GetMethodDeclaringClass(env, method, &type)) return;
    if ((*env)->GetClassSignature(env, type, &type_name, NULL)) return;
    if (!(*env)->GetMethodName(env, method, &method_name, NULL, NULL)) {
        add(strlen(type_name) + strlen(method_name));
        (*env)->Deallocate(env, (unsigned char *)method_name);
    }
    (*env)->Deallocate(env, (unsigned char *)type_name);
}

static void JNICALL lock(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method) {
    if ((*env)->RawMonitorEnter(env, monitor)) return;
    guarded++;
    (*env)->RawMonitorExit(env, monitor);
}

static void add_depth(jvmtiEnv *env) {
    jvmtiFrameInfo frames[MAX_FRAMES];
    jint count;
    if (!(*env)->GetStackTrace(env, NULL, 0, MAX_FRAMES, frames, &count)) add(count);
}

static void JNICALL stack_of_entry(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method) {
    add_depth(env);
}

static void JNICALL stack_of_sample(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object,
                                    jclass type, jlong size) {
    add_depth(env);
}

static void JNICALL count_sample(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object,
                                 jclass type, jlong size) {
    add(1);
}

static void JNICALL count_exception(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method,
                                    jlocation at, jobject thrown, jmethodID catcher, jlocation to) {
    add(1);
}

static void JNICALL count_pause(jvmtiEnv *env) { add(1); }

/* The referee enables the event. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *job, void *reserved) {
    jvmtiEnv *env;
    if (!job || (*vm)->GetEnv(vm, (void **)&env, JVMTI_VERSION_1_2)) return JNI_ERR;

    jvmtiEventCallbacks on = {0};
    if (!strcmp(job, "noop")) on.MethodEntry = do_nothing;
    else if (!strcmp(job, "names")) on.MethodEntry = add_names;
    else if (!strcmp(job, "monitor")) on.MethodEntry = lock;
    else if (!strcmp(job, "stack")) on.MethodEntry = stack_of_entry;
    else if (!strcmp(job, "exception")) on.Exception = count_exception;
    else if (!strcmp(job, "alloc")) on.SampledObjectAlloc = count_sample;
    else if (!strcmp(job, "profile")) on.SampledObjectAlloc = stack_of_sample;
    else if (!strcmp(job, "gc")) on.GarbageCollectionStart = on.GarbageCollectionFinish = count_pause;
    else return JNI_ERR;

    jvmtiCapabilities needs = {
        .can_generate_method_entry_events = !!on.MethodEntry,
        .can_generate_exception_events = !!on.Exception,
        .can_generate_sampled_object_alloc_events = !!on.SampledObjectAlloc,
        .can_generate_garbage_collection_events = !!on.GarbageCollectionStart,
    };
    int failed = (*env)->AddCapabilities(env, &needs) ||
                 (*env)->SetEventCallbacks(env, &on, sizeof on) ||
                 (*env)->CreateRawMonitor(env, "guarded", &monitor) ||
                 (on.SampledObjectAlloc && (*env)->SetHeapSamplingInterval(env, 0));
    return failed ? JNI_ERR : JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) {
    printf(QUOTED(LABEL) " total %llu\n", total + guarded);
    fflush(stdout);
}
