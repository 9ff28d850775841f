/* An agent in C, with an environment and a callback of its own, that starts a Rust agent. */
#include <jvmti.h>
#include <stdio.h>

#include "safe_jvmti.h"

SAFE_JVMTI_DECLARE_AGENT(gctest);

static void JNICALL vm_death(jvmtiEnv *jvmti, JNIEnv *jni) {
    safe_jvmti_agent agent;
    size_t count = safe_jvmti_loaded_agents(&agent, 1, sizeof agent);
    (void)jvmti, (void)jni;
    printf("c vm_death, beside %s\n", count == 1 ? agent.name : "nothing");
    fflush(stdout);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    void *env;
    if ((*vm)->GetEnv(vm, &env, JVMTI_VERSION_1_2) != JNI_OK) {
        return JNI_ERR;
    }
    jvmtiEnv *jvmti = env;
    jvmtiEventCallbacks callbacks = {.VMDeath = vm_death};
    if ((*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) ||
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL)) {
        return JNI_ERR;
    }
    if (Agent_OnLoad_gctest(vm, options, reserved) != JNI_OK) {
        char reason[256];
        safe_jvmti_load_error("gctest", reason, sizeof reason);
        printf("c goes on alone: %s\n", reason);
        fflush(stdout);
    }
    return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) {
    Agent_OnUnload_gctest(vm);
}
