import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Spends CPU time in each kind of code, and prints what the JVM measured for each. */
public class Shares {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final long[] FROM = new long[1 << 12], TO = FROM.clone();
    static volatile long sink;

    interface Step { long next(long x); }

    static class Add implements Step { public long next(long x) { return x + 1; } }
    static class Flip implements Step { public long next(long x) { return ~x; } }
    static class Shift implements Step { public long next(long x) { return x << 1; } }

    static final Step[] STEPS = {new Add(), new Flip(), new Shift()};

    static long loop(long x) {
        for (int i = 0; i < 2000; i++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L;
        return x;
    }

    /** Most of its time goes to finding methods, and to building and removing their frames. */
    static long calls(long x) {
        for (int i = 0; i < 300; i++) x = STEPS[i % 3].next(x);
        return x;
    }

    /** The test keeps this from being compiled. */
    static long interpreted(long x) { return STEPS[(int) x & 1].next(x); }

    static long mixed(long x) {
        for (int i = 0; i < 100; i++) x = interpreted(x);
        return x;
    }

    static long stub(long x) {
        System.arraycopy(FROM, 0, TO, 0, TO.length);
        return x;
    }

    static long foreign(long x) {
        for (int i = 0; i < 20; i++) x += System.nanoTime();
        return x;
    }

    static long once(int way, long x) {
        switch (way) {
            case 0: return loop(x);
            case 1: return calls(x);
            case 2: return mixed(x);
            case 3: return stub(x);
            default: return foreign(x);
        }
    }

    static long spend(int way, long nanos) {
        long start = THREADS.getCurrentThreadCpuTime(), used;
        do for (int i = 0; i < 500; i++) sink = once(way, sink);
        while ((used = THREADS.getCurrentThreadCpuTime() - start) < nanos);
        return used;
    }

    public static void main(String[] args) {
        String[] ways = {"loop", "calls", "mixed", "stub", "foreign"};
        int[] millis = {200, 600, 400, 200, 200};
        for (int way = 0; way < ways.length; way++) {
            System.out.println(ways[way] + " " + spend(way, millis[way] * 1_000_000L));
        }
    }
}
