/*
 * A Java launcher with Rust agents linked in. docs/from-c.md gives the link flags.
 *
 *     launcher -agentlib:gctest -agentlib:timers -Djava.class.path=classes Main
 *
 * It lists the agents before and after the program runs, and says why any of them failed to load.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "safe_jvmti.h"

SAFE_JVMTI_DECLARE_AGENT(gctest);
SAFE_JVMTI_DECLARE_AGENT(timers);
SAFE_JVMTI_DECLARE_AGENT(probe);

static const char *const NAMES[] = {"gctest", "timers", "probe"};
#define AGENT_COUNT (sizeof NAMES / sizeof *NAMES)

static void JNICALL print_failures(void) {
    for (size_t i = 0; i < AGENT_COUNT; i++) {
        char reason[256];
        if (safe_jvmti_load_error(NAMES[i], reason, sizeof reason) > 0) {
            printf("launcher: %s failed: %s\n", NAMES[i], reason);
        }
    }
    fflush(stdout);
}

static void print_agents(const char *when) {
    safe_jvmti_agent agents[AGENT_COUNT];
    size_t count = safe_jvmti_loaded_agents(agents, AGENT_COUNT, sizeof *agents);
    for (size_t i = 0; i < count && i < AGENT_COUNT; i++) {
        const safe_jvmti_agent *agent = &agents[i];
        printf("%s: %s [%s] %s %" PRId64 " %" PRId64 "\n", when, agent->name, agent->options,
               agent->flags & SAFE_JVMTI_AGENT_ATTACHED ? "attached" : "launched",
               agent->initialization_time_ns, agent->initialization_duration_ns);
    }
    print_failures();
}

/* Returns whether `main` ran to its end. */
static int run_main(JNIEnv *env, const char *class_name) {
    jclass string = (*env)->FindClass(env, "java/lang/String");
    jobjectArray args = string ? (*env)->NewObjectArray(env, 0, string, NULL) : NULL;
    jclass program = args ? (*env)->FindClass(env, class_name) : NULL;
    jmethodID method =
        program ? (*env)->GetStaticMethodID(env, program, "main", "([Ljava/lang/String;)V") : NULL;
    if (method) {
        (*env)->CallStaticVoidMethod(env, program, method, args);
    }
    if ((*env)->ExceptionCheck(env)) {
        (*env)->ExceptionDescribe(env);
        return 0;
    }
    return 1;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: launcher [JVM option]... CLASS\n");
        return 2;
    }
    if (safe_jvmti_abi_version() < SAFE_JVMTI_ABI_VERSION) {
        fprintf(stderr, "launcher: the agent library is older than safe_jvmti.h\n");
        return 1;
    }
    JavaVMOption *options = calloc((size_t)argc, sizeof *options);
    if (!options) {
        perror("launcher");
        return 1;
    }
    /* When an agent fails at launch, HotSpot does not return: it calls this hook and exits. */
    union { void (JNICALL *function)(void); void *pointer; } hook = {print_failures};
    options[0].optionString = "abort";
    options[0].extraInfo = hook.pointer;
    for (int i = 1; i < argc - 1; i++) {
        options[i].optionString = argv[i];
    }

    JavaVMInitArgs init = {JNI_VERSION_1_8, argc - 1, options, JNI_FALSE};
    JavaVM *vm;
    void *env;
    jint status = JNI_CreateJavaVM(&vm, &env, &init);
    free(options);
    if (status != JNI_OK) {
        fprintf(stderr, "launcher: cannot create the JVM (%d)\n", (int)status);
        return 1;
    }
    print_agents("before");
    int finished = run_main(env, argv[argc - 1]);
    (*vm)->DestroyJavaVM(vm);
    print_agents("after");
    return finished ? 0 : 1;
}
