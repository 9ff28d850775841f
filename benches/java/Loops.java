/**
 * {@code java Loops NAME}: warms up one small loop, then prints the nanoseconds that a pass takes.
 * Each loop does little but the one thing that a JVMTI feature slows, so it shows the worst case.
 */
public final class Loops {
    static final int PASSES = 10_000;
    static final long WARM_UP_NANOS = 200_000_000, TIMED_NANOS = 100_000_000;
    static final RuntimeException THROWN = new RuntimeException();

    static long sum;
    static Object last;

    static final class Pair {
        final long left, right;

        Pair(long left, long right) {
            this.left = left;
            this.right = right;
        }
    }

    static long mix(long value) {
        return (value ^ value >>> 7) * 33 + 1;
    }

    static void fail() {
        throw THROWN;
    }

    static void calls() {
        for (int i = 0; i < PASSES; i++) sum = mix(sum);
    }

    /** Escape analysis can remove this allocation. */
    static void temporaries() {
        for (int i = 0; i < PASSES; i++) {
            Pair pair = new Pair(sum, i);
            sum = mix(pair.left) + pair.right;
        }
    }

    static void allocations() {
        for (int i = 0; i < PASSES; i++) last = new long[4];
    }

    static void exceptions() {
        for (int i = 0; i < PASSES; i++) {
            try {
                fail();
            } catch (RuntimeException expected) {
                sum = mix(sum);
            }
        }
    }

    static double nanosPerPass(Runnable loop, long duration) {
        long began = System.nanoTime(), passes = 0, elapsed;
        do {
            loop.run();
            passes += PASSES;
            elapsed = System.nanoTime() - began;
        } while (elapsed < duration);
        return (double) elapsed / passes;
    }

    static Runnable named(String name) {
        switch (name) {
            case "calls": return Loops::calls;
            case "temporaries": return Loops::temporaries;
            case "allocations": return Loops::allocations;
            case "exceptions": return Loops::exceptions;
            default: throw new IllegalArgumentException("no loop is named " + name);
        }
    }

    public static void main(String[] args) {
        Runnable loop = named(args[0]);
        nanosPerPass(loop, WARM_UP_NANOS);
        System.out.println("ns " + nanosPerPass(loop, TIMED_NANOS));
        System.out.println("done");
    }
}
