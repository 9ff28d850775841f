/* Exports only `work`. Its builds differ in the name INNER, and so have their code at the same places. */
#include "spend.h"

KEPT static void INNER(void) { COUNT(); }

KEPT static void between(void) { INNER(); }

void work(int millis) { FOR_MILLIS(millis) between(); }
