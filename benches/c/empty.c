/* The least that an agent can be: it takes an environment and asks for nothing. */
#include <jvmti.h>

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiEnv *env;
    return (*vm)->GetEnv(vm, (void **)&env, JVMTI_VERSION_1_2);
}
