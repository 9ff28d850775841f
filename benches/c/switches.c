/* Turns on JVMTI features and does nothing with them, to show what they cost in the JVM itself.
 * The option is a list of the words below. At exit it says whether any event came.
 */
#include <jvmti.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static atomic_bool heard;

/* Serves every event: on 64-bit platforms a callee may ignore its arguments. */
static void JNICALL hear(void) {
    if (!atomic_load_explicit(&heard, memory_order_relaxed)) heard = 1;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiEnv *env;
    if (!options || (*vm)->GetEnv(vm, (void **)&env, JVMTI_VERSION)) return JNI_ERR;

    jvmtiCapabilities can = {0};
    jvmtiEvent event = 0;
    int enable = 0, every_allocation = 0;
    char words[256];
    snprintf(words, sizeof words, "%s", options);
    for (char *word = strtok(words, ","); word; word = strtok(NULL, ",")) {
        if (!strcmp(word, "enable")) {
            enable = 1;
        } else if (!strcmp(word, "entry")) {
            can.can_generate_method_entry_events = 1;
            event = JVMTI_EVENT_METHOD_ENTRY;
        } else if (!strcmp(word, "exception")) {
            can.can_generate_exception_events = 1;
            event = JVMTI_EVENT_EXCEPTION;
        } else if (!strcmp(word, "locals")) {
            can.can_access_local_variables = 1;
        } else if (!strcmp(word, "breakpoints")) {
            can.can_generate_breakpoint_events = 1;
        } else if (!strcmp(word, "sample")) {
            can.can_generate_sampled_object_alloc_events = 1;
            event = JVMTI_EVENT_SAMPLED_OBJECT_ALLOC;
        } else if (!strcmp(word, "every")) {
            every_allocation = 1;
        } else if (!strcmp(word, "hook")) {
            event = JVMTI_EVENT_CLASS_FILE_LOAD_HOOK;
        } else if (!strcmp(word, "early")) {
            can.can_generate_all_class_hook_events = 1;
            can.can_generate_early_class_hook_events = 1;
#ifdef JNI_VERSION_21
        } else if (!strcmp(word, "virtual")) {
            can.can_support_virtual_threads = 1;
            event = JVMTI_EVENT_VIRTUAL_THREAD_START;
#endif
        } else {
            fprintf(stderr, "switches: unknown word `%s`\n", word);
            return JNI_ERR;
        }
    }
    if ((*env)->AddCapabilities(env, &can)) return JNI_ERR;
    if (every_allocation && (*env)->SetHeapSamplingInterval(env, 0)) return JNI_ERR;
    if (!enable) return JNI_OK;
    if (!event) return JNI_ERR;

    void(JNICALL * slots[sizeof(jvmtiEventCallbacks) / sizeof(void *)])(void) = {0};
    slots[event - JVMTI_MIN_EVENT_TYPE_VAL] = hear;
    int failed = (*env)->SetEventCallbacks(env, (jvmtiEventCallbacks *)slots, sizeof slots) ||
                 (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, event, NULL);
    return failed ? JNI_ERR : JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) {
    if (heard) puts("events came");
    fflush(stdout);
}
