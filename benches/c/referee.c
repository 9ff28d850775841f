/* Makes the agents in one JVM take turns, so that the machine's noise falls on all of them alike.
 *
 * Load it before each agent and once after the last, with the number of the contested event as its
 * option. It notes which environment each agent installs that event's callback in. From then on it
 * only enables and disables the event, so a timed event goes straight from the JVM to the agent.
 */
#include <jvmti.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIDES = 8 };

typedef struct {
    jvmtiEnv *env;
    jvmtiEventCallbacks callbacks;
    atomic_llong delivered;
} Side;

static Side sides[MAX_SIDES];
static int loading = -1;
static jvmtiEvent contested;

static struct JNIInvokeInterface_ vm_table;
static struct jvmtiInterface_1_ env_table;
static jint(JNICALL *real_get_env)(JavaVM *, void **, jint);
static jvmtiError(JNICALL *real_set_callbacks)(jvmtiEnv *, const jvmtiEventCallbacks *, jint);

/* ---- Turns ---- */

static jvmtiError set_mode(jvmtiEnv *env, jvmtiEventMode mode) {
    jvmtiError error = (*env)->SetEventNotificationMode(env, mode, contested, NULL);
    if (error || contested != JVMTI_EVENT_GARBAGE_COLLECTION_START) return error;
    return (*env)->SetEventNotificationMode(env, mode, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, NULL);
}

/* Gives the event to one side, or to nobody if `chosen` is negative. */
static jvmtiError give_turn(int chosen) {
    /* This capability has one owner at a time. */
    static const jvmtiCapabilities sampling = {.can_generate_sampled_object_alloc_events = 1};
    int samples = contested == JVMTI_EVENT_SAMPLED_OBJECT_ALLOC;
    jvmtiEnv *next = chosen < 0 ? NULL : sides[chosen].env;
    if (chosen >= 0 && !next) return JVMTI_ERROR_INVALID_ENVIRONMENT;

    /* Enabling before disabling spares the JVM a trip out of the interpreter and back. */
    jvmtiError error = next && !samples ? set_mode(next, JVMTI_ENABLE) : JVMTI_ERROR_NONE;
    for (int i = 0; i < MAX_SIDES && !error; i++) {
        jvmtiEnv *env = sides[i].env;
        if (!env || env == next) continue;
        error = set_mode(env, JVMTI_DISABLE);
        if (samples && !error) error = (*env)->RelinquishCapabilities(env, &sampling);
    }
    if (error || !next || !samples) return error;
    error = (*next)->AddCapabilities(next, &sampling);
    return error ? error : set_mode(next, JVMTI_ENABLE);
}

JNIEXPORT jint JNICALL Java_Turns_giveTurn(JNIEnv *jni, jclass turns, jint side) {
    return give_turn(side);
}

/* Calls a side's callback with no JVM in between. The JVM frees a callback's local references when
 * it returns; here that is done after every `per_frame` calls. */
JNIEXPORT void JNICALL Java_Turns_callDirectly(JNIEnv *jni, jclass turns, jint side, jthread thread,
                                               jint calls, jint per_frame) {
    jvmtiEnv *env = sides[side].env;
    jvmtiEventMethodEntry entry = sides[side].callbacks.MethodEntry;
    jvmtiEventGarbageCollectionStart pause = sides[side].callbacks.GarbageCollectionStart;
    if (contested == JVMTI_EVENT_GARBAGE_COLLECTION_START) {
        for (jint i = 0; i < calls; i++) pause(env);
        return;
    }
    jmethodID self =
        (*jni)->GetStaticMethodID(jni, turns, "callDirectly", "(ILjava/lang/Thread;II)V");
    for (jint done = 0; self && done < calls; done += per_frame) {
        if ((*jni)->PushLocalFrame(jni, 16)) return;
        for (jint i = 0; i < per_frame; i++) entry(env, jni, thread, self);
        (*jni)->PopLocalFrame(jni, NULL);
    }
}

/* ---- Audits: untimed turns in which each event is counted on its way to the agent ---- */

static jvmtiEventCallbacks *tally(jvmtiEnv *env) {
    Side *side = sides;
    while (side->env != env) side++;
    side->delivered++;
    return &side->callbacks;
}

static void JNICALL audit_entry(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method) {
    tally(env)->MethodEntry(env, jni, thread, method);
}

static void JNICALL audit_exception(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method,
                                    jlocation at, jobject thrown, jmethodID catcher, jlocation to) {
    tally(env)->Exception(env, jni, thread, method, at, thrown, catcher, to);
}

static void JNICALL audit_sample(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object,
                                 jclass type, jlong size) {
    tally(env)->SampledObjectAlloc(env, jni, thread, object, type, size);
}

static void JNICALL audit_pause(jvmtiEnv *env) { tally(env)->GarbageCollectionStart(env); }

JNIEXPORT jint JNICALL Java_Turns_setAudit(JNIEnv *jni, jclass turns, jboolean on) {
    jvmtiError error = JVMTI_ERROR_NONE;
    for (Side *side = sides; side->env && !error; side++) {
        jvmtiEventCallbacks table = side->callbacks;
        if (on) {
            side->delivered = 0;
            if (table.MethodEntry) table.MethodEntry = audit_entry;
            if (table.Exception) table.Exception = audit_exception;
            if (table.SampledObjectAlloc) table.SampledObjectAlloc = audit_sample;
            if (table.GarbageCollectionStart) table.GarbageCollectionStart = audit_pause;
        }
        error = real_set_callbacks(side->env, &table, sizeof table);
    }
    return error;
}

JNIEXPORT jlong JNICALL Java_Turns_delivered(JNIEnv *jni, jclass turns, jint side) {
    return sides[side].delivered;
}

/* ---- Finding the sides ---- */

static jvmtiError JNICALL note_callbacks(jvmtiEnv *env, const jvmtiEventCallbacks *given, jint size) {
    size_t slot = contested - JVMTI_MIN_EVENT_TYPE_VAL, bytes = size;
    if (given && slot < bytes / sizeof(void *) && ((void *const *)given)[slot]) {
        Side *side = &sides[loading];
        side->env = env;
        memcpy(&side->callbacks, given, bytes < sizeof *given ? bytes : sizeof *given);
    }
    return real_set_callbacks(env, given, size);
}

static jint JNICALL note_env(JavaVM *vm, void **out, jint version) {
    jint status = real_get_env(vm, out, version);
    if (status || (version & JVMTI_VERSION_MASK_INTERFACE_TYPE) != JVMTI_VERSION_INTERFACE_JVMTI) {
        return status;
    }
    jvmtiEnv *env = *out;
    if (!real_set_callbacks) {
        env_table = **env;
        real_set_callbacks = env_table.SetEventCallbacks;
        env_table.SetEventCallbacks = note_callbacks;
    }
    *env = &env_table;
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *event, void *reserved) {
    if (!event || ++loading == MAX_SIDES) return JNI_ERR;
    contested = atoi(event);
    if (!real_get_env) {
        vm_table = **vm;
        real_get_env = vm_table.GetEnv;
        vm_table.GetEnv = note_env;
        *vm = &vm_table;
    }
    return give_turn(-1) ? JNI_ERR : JNI_OK;
}
