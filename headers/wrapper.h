/* What bindgen reads to generate jvmti-sys. Both headers come from an installed JDK 25. */
#include <jvmti.h>
#include <jvmticmlr.h>
