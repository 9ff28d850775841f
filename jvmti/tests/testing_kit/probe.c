/* An agent that behaves or misbehaves as its options say. */
#include <jvmti.h>
#include <stdio.h>
#include <string.h>

static void say(const char *what, const char *detail) {
    printf("probe: %s%s\n", what, detail);
    fflush(stdout);
}

static void JNICALL data_dump(jvmtiEnv *jvmti) { say("dump", ""); }

static void JNICALL crash_on_purpose(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    *(volatile int *)8 = 0;
}

/* Earns the very warning that JDK 8's launcher does. */
static void JNICALL skip_exception_check(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
    jmethodID method = (*jni)->GetStaticMethodID(jni, class, "currentThread", "()Ljava/lang/Thread;");
    (*jni)->CallStaticObjectMethod(jni, class, method);
    (*jni)->FindClass(jni, "java/lang/Thread");
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *given, void *reserved) {
    const char *options = given ? given : "(none)";
    jvmtiEventCallbacks callbacks = {0};
    jvmtiEnv *jvmti;

    say("options ", options);
    if (!strcmp(options, "refuse") || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0)) {
        return JNI_ERR;
    }
    callbacks.DataDumpRequest = data_dump;
    if (!strcmp(options, "crash")) callbacks.VMInit = crash_on_purpose;
    if (!strcmp(options, "misuse")) callbacks.VMInit = skip_exception_check;
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_DATA_DUMP_REQUEST, NULL);
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    return Agent_OnLoad(vm, options && *options ? options : NULL, reserved);
}
