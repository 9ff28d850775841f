// The native methods of Natives.java. They find the builds of plugin.c in the current folder.
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#include "spend.h"

#define METHOD(name) extern "C" void Java_Natives_##name()

namespace shop {
KEPT int compare(const void*, const void*) {
    COUNT();
    return 0;
}

template <typename Item> struct Cart {
    Item items[2];
    KEPT void sort(int millis) { FOR_MILLIS(millis) qsort(items, 2, sizeof(Item), compare); }
};

KEPT void* checkout(void* millis) {
    Cart<long>().sort((long) millis);
    return 0;
}
}

METHOD(sort) { shop::checkout((void*) 200); }

METHOD(clock) {
    timespec now;
    FOR_MILLIS(200) for (int i = 0; i < 10000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT static void* unattached(void*) {
    // Such a thread gets its timer when the sampler next looks for new ones.
    usleep(400000);
    return shop::checkout((void*) 400);
}

METHOD(thread) {
    pthread_t thread;
    assert(pthread_create(&thread, 0, unattached, 0) == 0 && pthread_join(thread, 0) == 0);
}

KEPT static void on_fiber() { shop::checkout((void*) 200); }

METHOD(fiber) {
    static char stack[1 << 18];
    ucontext_t fiber, back;
    getcontext(&fiber);
    fiber.uc_stack.ss_sp = stack;
    fiber.uc_stack.ss_size = sizeof stack;
    fiber.uc_link = &back;
    makecontext(&fiber, on_fiber, 0);
    swapcontext(&back, &fiber);
}

KEPT void dive(int depth) {
    if (depth > 0) dive(depth - 1); else shop::checkout((void*) 100);
    asm volatile("");
}

METHOD(deep) { dive(5000); }

struct Plugin {
    void* handle;
    explicit Plugin(const char* path) : handle(dlopen(path, RTLD_NOW)) { assert(handle); }
    __attribute__((always_inline)) void work(int millis) { ((void (*)(int)) dlsym(handle, "work"))(millis); }
};

KEPT void use_bare() { Plugin("./bare.so").work(100); }
KEPT void use_linked() { Plugin("./linked.so").work(100); }

METHOD(stripped) {
    use_bare();
    use_linked();
}

KEPT void use_deleted() {
    Plugin plugin("./deleted.so");
    assert(unlink("deleted.so") == 0);
    plugin.work(100);
}

KEPT void use_replaced(const char* path, const char* other) {
    Plugin plugin(path);
    assert(rename(other, path) == 0);
    plugin.work(100);
}

KEPT void use_truncated() {
    Plugin("./truncated.so").work(20);
    Plugin unused("./unused.so");
    assert(truncate("unused.so", 0) == 0 && truncate("truncated.so", 0) == 0);
}

METHOD(files) {
    use_deleted();
    use_replaced("./replaced.so", "replacement.so");
    use_replaced("./anonymous.so", "anonymous-replacement.so");
    use_truncated();
}

KEPT void use_first(int millis) {
    Plugin plugin("./first.so");
    plugin.work(millis);
    dlclose(plugin.handle);
}

KEPT void use_other(int millis) {
    Plugin plugin("./other.so");
    plugin.work(millis);
    dlclose(plugin.handle);
}

KEPT void use_last() { Plugin("./other.so").work(400); }

METHOD(swap) {
    FOR_MILLIS(1000) {
        use_first(3);
        use_other(3);
    }
    use_last();
}

METHOD(quit) { _exit(0); }
