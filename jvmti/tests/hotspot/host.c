/* Runs Probe in a JVM whose symbols are not in the global scope: host LIBJVM OPTION... */
#include <dlfcn.h>
#include <jni.h>

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!library || argc > 10) return 10;
    jint (*create)(JavaVM **, JNIEnv **, void *) = dlsym(library, "JNI_CreateJavaVM");

    JavaVMOption options[8] = {0};
    for (int i = 2; i < argc; i++) options[i - 2].optionString = argv[i];
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, argc - 2, options, JNI_FALSE};
    JavaVM *vm;
    JNIEnv *env;
    if (create(&vm, &env, &arguments) != JNI_OK) return 11;

    jclass probe = (*env)->FindClass(env, "Probe");
    (*env)->CallStaticVoidMethod(env, probe, (*env)->GetStaticMethodID(env, probe, "printCounters", "()V"));
    return (*env)->ExceptionCheck(env) ? 12 : 0;
}
