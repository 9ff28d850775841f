#include <time.h>

/* Each of these stays one function with one name. */
#define KEPT __attribute__((noinline, used))

/* Repeats a statement until this thread has used that much more CPU time. */
#define FOR_MILLIS(millis) for (long end = cpu_micros() + (millis) * 1000; cpu_micros() < end;)
#define COUNT() for (volatile int count = 0; count < 100000; count = count + 1) {}

static long cpu_micros(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
