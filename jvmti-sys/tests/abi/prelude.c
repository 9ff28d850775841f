/* The start of the program that prints C's view. The test adds the rest of `main`. */
#include <jvmti.h>
#include <jvmticmlr.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

/* typedefs */

#define SHOW(expression) printf("%s = %lld\n", #expression, (long long)(expression))
#define ALIGN(type) _Alignof(type)
#define FIELD_SIZE(type, field) sizeof(((type *)0)->field)
#define BIT(name) index_of((jvmtiCapabilities){.name = 1})

/* Follows the rule that the documentation of `jvmtiCapabilities::bits` gives. */
static int index_of(jvmtiCapabilities set) {
    const unsigned one = 1;
    const int little_endian = *(const char *)&one;
    unsigned words[4];
    memcpy(words, &set, sizeof words);
    for (int i = 0; i < 128; i++) {
        if (words[i / 32] & 1u << (little_endian ? i % 32 : 31 - i % 32)) return i;
    }
    return -1;
}

int main(void) {
