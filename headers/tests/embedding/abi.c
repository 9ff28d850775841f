/*
 * Checks the edges of the C interface, as C99 and as C++. It takes four JVM options, which load
 * gctest and timers from this program and probe from a library, and then that library's path.
 */
#include "safe_jvmti.h"

#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

SAFE_JVMTI_DECLARE_AGENT(gctest);
SAFE_JVMTI_DECLARE_AGENT(timers);

static pthread_mutex_t running = PTHREAD_MUTEX_INITIALIZER;

/* Lists the agents while they load, until `running` is unlocked. */
static void *keep_listing(void *unused) {
    while (pthread_mutex_trylock(&running) != 0) {
        safe_jvmti_agent agents[2];
        size_t count = safe_jvmti_loaded_agents(agents, 2, sizeof *agents);
        assert(count <= 2);
        assert(count < 1 || strcmp(agents[0].name, "gctest") == 0);
        assert(count < 2 || strcmp(agents[1].name, "timers") == 0);
        assert(safe_jvmti_load_error("gctest", NULL, 0) == 0);
    }
    return unused;
}

static void check_sizes(void) {
    struct { const char *name; } older[3] = {{NULL}, {NULL}, {"untouched"}};
    struct { safe_jvmti_agent known; int64_t added; } newer[2];
    assert(safe_jvmti_loaded_agents(NULL, 5, sizeof(safe_jvmti_agent)) == 2);

    assert(safe_jvmti_loaded_agents((safe_jvmti_agent *)older, 1, sizeof *older) == 2);
    assert(strcmp(older[0].name, "gctest") == 0 && older[1].name == NULL);
    assert(safe_jvmti_loaded_agents((safe_jvmti_agent *)older, 3, sizeof *older) == 2);
    assert(strcmp(older[1].name, "timers") == 0 && strcmp(older[2].name, "untouched") == 0);

    memset(newer, 0xff, sizeof newer);
    assert(safe_jvmti_loaded_agents(&newer[0].known, 2, sizeof *newer) == 2);
    assert(newer[1].known.name == older[1].name && newer[1].known.flags == 0);
    assert(newer[0].added == 0 && newer[1].added == 0);
}

static void check_other_library(const char *path) {
    size_t (*list)(safe_jvmti_agent *, size_t, size_t);
    safe_jvmti_agent agent;
    void *symbol = dlsym(dlopen(path, RTLD_LAZY), "safe_jvmti_loaded_agents");
    assert(symbol);
    memcpy(&list, &symbol, sizeof list);
    assert(list(&agent, 1, sizeof agent) == 1 && strcmp(agent.name, "probe") == 0);
}

int main(int argc, char **argv) {
    char text[8] = "filled";
    assert(argc == 6);
    assert(safe_jvmti_abi_version() == SAFE_JVMTI_ABI_VERSION);
    assert(safe_jvmti_loaded_agents(NULL, 0, 0) == 0);
    assert(safe_jvmti_load_error(NULL, NULL, sizeof text) == 0);
    assert(safe_jvmti_load_error("\xff unknown", text, sizeof text) == 0 && text[0] == 0);

    JavaVMOption options[4];
    for (int i = 0; i < 4; i++) {
        options[i].optionString = argv[i + 1];
        options[i].extraInfo = NULL;
    }
    JavaVMInitArgs init = {JNI_VERSION_1_8, 4, options, JNI_FALSE};
    JavaVM *vm;
    void *env;
    pthread_t lister;
    pthread_mutex_lock(&running);
    assert(pthread_create(&lister, NULL, keep_listing, NULL) == 0);
    assert(JNI_CreateJavaVM(&vm, &env, &init) == JNI_OK);
    pthread_mutex_unlock(&running);
    pthread_join(lister, NULL);

    check_sizes();
    check_other_library(argv[5]);
    puts("checked");
    return 0;
}
