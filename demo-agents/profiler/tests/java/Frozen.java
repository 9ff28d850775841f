import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.Deflater;

/**
 * Virtual threads that block at several depths and then work, until the process has used args[0]
 * milliseconds of CPU time. Prints this class's part of the stack of each kind of work.
 */
public class Frozen {
    static final Map<String, String> STACKS = new ConcurrentHashMap<>();
    static final byte[] NOISE = new byte[8_000];
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        new Random(1).nextBytes(NOISE);
        com.sun.management.OperatingSystemMXBean system =
                (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        long end = system.getProcessCpuTime() + Long.parseLong(args[0]) * 1_000_000;
        while (system.getProcessCpuTime() < end) {
            Thread[] threads = new Thread[20];
            for (int i = 0; i < threads.length; i++) {
                threads[i] = Thread.startVirtualThread(i % 2 == 0 ? Frozen::first : Frozen::second);
            }
            for (Thread thread : threads) thread.join();
        }
        STACKS.values().forEach(System.out::println);
    }

    static void first() {
        narrow(12);
    }

    static void second() {
        wide(40, 1, 2, 3, 4, 5, 6, 7, 8);
    }

    static void narrow(int depth) {
        if (depth > 0) {
            narrow(depth - 1);
            return;
        }
        for (int i = 0; i < 5; i++) {
            block();
            workInJava();
        }
    }

    /** Some of its arguments are on the stack. A collection between two blocks begins a new chunk. */
    static long wide(int depth, long a, long b, long c, long d, long e, long f, long g, long h) {
        if (depth % 10 == 0) {
            sink = new byte[100_000];
            block();
        }
        if (depth == 0) workInC();
        long sum = depth == 0 ? 0 : wide(depth - 1, h, a, b, c, d, e, f, g);
        if (depth == 25) workOnReturn();
        return sum + a + h;
    }

    static void block() {
        java.util.concurrent.locks.LockSupport.parkNanos(200_000);
    }

    static void workInJava() {
        note("Java");
        spin(100_000);
    }

    static void workOnReturn() {
        note("return");
        spin(500_000);
    }

    static void workInC() {
        note("C");
        Deflater deflater = new Deflater();
        for (int i = 0; i < 4; i++) {
            deflater.setInput(NOISE);
            deflater.finish();
            deflater.deflate(new byte[9_000]);
            deflater.reset();
        }
        deflater.end();
    }

    static void spin(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += sum * 31 + i ^ sum >>> 7;
        sink = sum;
    }

    static void note(String kind) {
        if (STACKS.containsKey(kind)) return;
        StackTraceElement[] frames = new Throwable().getStackTrace();
        StringBuilder stack = new StringBuilder();
        for (int i = frames.length - 1; i > 0; i--) {
            if (frames[i].getClassName().equals("Frozen")) stack.append(";Frozen." + frames[i].getMethodName());
        }
        STACKS.put(kind, stack.substring(1));
    }
}
