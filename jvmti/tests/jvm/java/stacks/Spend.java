import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;

/** Spends CPU time in the ways that the arguments name, and prints what the JVM measured for each. */
public class Spend {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static volatile long sink;

    static long mix(long x) {
        for (int i = 0; i < 20_000; i++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L; // mixing
        return x;
    }

    static long burn(long nanos) {
        long start = THREADS.getCurrentThreadCpuTime(), used;
        do sink = mix(sink + 1); while ((used = THREADS.getCurrentThreadCpuTime() - start) < nanos);
        return used;
    }

    static final long TICK = Long.getLong("tick", 1), PHASE = Long.getLong("phase", 0);

    /** Gives the length of the kernel's tick if this thread was running as one came, and else zero. */
    static long burnAcrossTicks(long nanos) {
        long start = THREADS.getCurrentThreadCpuTime(), hit = 0;
        do if (Math.floorMod(PHASE - System.nanoTime(), TICK) < 30_000) hit = TICK;
        while (THREADS.getCurrentThreadCpuTime() - start < nanos);
        return hit;
    }

    static long brief() throws Exception {
        AtomicLong sum = new AtomicLong();
        for (int i = 0; i < 600; i++) {
            // Threads that all began at one point between two ticks of the kernel would be seen alike.
            burn(ThreadLocalRandom.current().nextInt(4_000_000));
            Thread thread = new Thread(() -> sum.addAndGet(burnAcrossTicks(1_000_000)), "brief");
            thread.start();
            thread.join();
        }
        return sum.get();
    }

    static void onCarrier() { for (int i = 0; i < 10_000; i++) sink = mix(sink + 1); }

    static long virtual() throws Exception {
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, (Runnable) Spend::onCarrier)).join();
        return 0;
    }

    static long copy() {
        long[] from = new long[1 << 14], to = from.clone();
        long start = THREADS.getCurrentThreadCpuTime(), used;
        do for (int i = 0; i < 100; i++) System.arraycopy(from, 0, to, 0, to.length);
        while ((used = THREADS.getCurrentThreadCpuTime() - start) < 500_000_000);
        return used;
    }

    static long repeat(int rounds) {
        long start = THREADS.getCurrentThreadCpuTime();
        for (int i = 0; i < rounds; i++) sink = mix(sink + 1);
        return THREADS.getCurrentThreadCpuTime() - start;
    }

    static long deep(int depth) { return depth == 0 ? repeat(12_000) : deep(depth - 1); }

    /** The clock includes the signal handler, so the same work is timed on a shallow stack. */
    static long deep() {
        repeat(2_000);
        deep(3000);
        return repeat(12_000);
    }

    /** A fixed amount of work, which time in a signal handler does not shorten. */
    static long abyss(int depth) {
        if (depth > 0) return abyss(depth - 1) + 1;
        for (int i = 0; i < 2_000; i++) sink = mix(sink + 1);
        return 0;
    }

    static long abyss() { return abyss(3000); }

    static long collect() {
        List<Object> kept = new ArrayList<>();
        for (int i = 0; i < 500_000; i++) kept.add(new Object[] {kept});
        for (int i = 0; i < 10; i++) System.gc();
        return kept.size();
    }

    /** The other ways give the compilers a few milliseconds of work, which every tick can miss. */
    static long compile() {
        for (int i = 0; i < 100_000; i++) sink += String.format("%d %s", i, i).split("\\s+").length;
        return 0;
    }

    static long elder(CountDownLatch go) {
        try { go.await(); } catch (InterruptedException e) { throw new AssertionError(e); }
        Thread.currentThread().setName("an elder\nwith a long name");
        long used = burn(1_000_000_000);
        System.out.println("elder " + used);
        return used;
    }

    public static void main(String[] args) throws Exception {
        for (String way : args) {
            if (way.equals("elder")) {
                CountDownLatch go = new CountDownLatch(1);
                new Thread(() -> elder(go)).start();
                System.out.println("ready");
                System.in.read();
                go.countDown();
            } else {
                long used = way.equals("burn") ? burn(1_000_000_000) : (Long) Spend.class.getDeclaredMethod(way).invoke(null);
                System.out.println(way + " " + used);
            }
        }
    }
}
