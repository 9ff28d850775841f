import java.lang.management.*;

/** Spends a quarter of its CPU time in work(int), and the rest in work(long), which reads alike. */
public class Ways {
    static volatile long sink;

    static long step(long x) { return (x ^ (x >>> 29)) * 0x9E3779B97F4A7C15L; }

    static void work(int x) {
        for (int i = 0; i < 50_000; i++) x = x * 31 + (x >>> 9);
        sink = x;
    }

    static void work(long x) {
        for (int i = 0; i < 50_000; i++) x = step(step(x));
        sink = x;
    }

    static void spend(ThreadMXBean threads, boolean isFirst, long millis) {
        long end = threads.getCurrentThreadCpuTime() + millis * 1_000_000;
        while (threads.getCurrentThreadCpuTime() < end) {
            if (isFirst) work((int) sink + 1);
            else work(sink + 1);
        }
    }

    public static void main(String[] args) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        for (int i = 0; i < 200; i++) work(sink + 1);
        spend(threads, true, 200);
        spend(threads, false, 600);
    }
}
