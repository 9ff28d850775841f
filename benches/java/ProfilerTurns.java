import java.lang.management.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import javax.management.ObjectName;

/**
 * Arguments: the profiler's library, a kind of work, and rounds. Each round does the work once with the
 * profiler stopped and once with it running. It prints the nanoseconds of CPU time of both, and for the second
 * those of the sampler's thread and of the process. A last turn takes 20 seconds, and prints the last three again.
 * The work `first` prints them for the first second of javac. `idle` and `pool` only keep threads for some seconds.
 */
public class ProfilerTurns {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    static void command(String library, String options) throws Exception {
        Object answer = ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "jvmtiAgentLoad",
                new Object[] {new String[] {library, options}}, new String[] {String[].class.getName()});
        if (!answer.toString().contains("return code: 0")) throw new AssertionError(answer);
    }

    static long steady(int depth, long x) {
        if (depth > 0) return steady(depth - 1, x) + 1;
        for (int i = 0; i < 100_000_000; i++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L;
        return x;
    }

    static long javac() throws Exception {
        List<String> words = new ArrayList<>(List.of("-nowarn", "-proc:none", "-d", "classes"));
        try (DirectoryStream<Path> files = Files.newDirectoryStream(Path.of(System.getProperty("sources")))) {
            files.forEach(file -> words.add(file.toString()));
        }
        for (int i = 0; i < 3; i++) {
            if (javax.tools.ToolProvider.getSystemJavaCompiler().run(null, null, null, words.toArray(new String[0])) != 0) throw new AssertionError();
        }
        return 0;
    }

    static void park(int depth, long nanos) {
        if (depth > 0) park(depth - 1, nanos); else while (true) LockSupport.parkNanos(nanos);
    }

    /** The threads wake every so many nanoseconds. */
    static void idle(int seconds, int threads, long nanos) throws Exception {
        for (int i = 0; i < threads; i++) {
            Thread thread = new Thread(() -> park(100, nanos));
            thread.setDaemon(true);
            thread.start();
        }
        for (long end = System.nanoTime() + seconds * 1_000_000_000L; System.nanoTime() < end; ) steady(10, end);
    }

    static long processTime() {
        return ((com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getProcessCpuTime();
    }

    /** The management beans hide agent threads, so Linux is asked. */
    static long samplersTime() throws Exception {
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
            for (Path thread : threads) {
                try {
                    if (!Files.readString(thread.resolve("comm")).equals("sampler\n")) continue;
                    return Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ")[0]);
                } catch (java.io.IOException ended) { }
            }
        }
        throw new AssertionError("no sampler is running");
    }

    public static void main(String[] args) throws Exception {
        int rounds = Integer.parseInt(args[2]);
        if (args[1].equals("idle") || args[1].equals("pool")) {
            if (args[1].equals("idle")) idle(rounds, 1000, Long.MAX_VALUE); else idle(rounds, 200, 50_000_000);
            System.out.println("sampler " + samplersTime());
            return;
        }
        if (args[1].equals("first")) {
            Thread compiler = new Thread(() -> { try { for (;;) javac(); } catch (Exception e) { throw new AssertionError(e); } });
            compiler.setDaemon(true);
            compiler.start();
            Thread.sleep(1000);
            System.out.println("first " + samplersTime() + " " + processTime());
            return;
        }
        java.util.function.IntToLongFunction h2 = args[1].equals("h2") ? ProbeTurns.database("alone").call() : null;
        Callable<Long> work = h2 != null ? () -> h2.applyAsLong(1) : args[1].equals("javac") ? ProfilerTurns::javac : () -> steady(50, rounds);
        command(args[0], "stop");
        for (int round = 0; round < rounds; round++) {
            long[] times = new long[4];
            for (int turn = 0; turn < 2; turn++) {
                int side = (round + turn) % 2;
                if (side == 1) command(args[0], "start");
                long start = THREADS.getCurrentThreadCpuTime(), before = processTime();
                work.call();
                times[side] = THREADS.getCurrentThreadCpuTime() - start;
                if (side == 1) {
                    times[2] = samplersTime();
                    times[3] = processTime() - before;
                    command(args[0], "stop");
                }
            }
            System.out.println("round " + times[0] + " " + times[1] + " " + times[2] + " " + times[3]);
        }
        command(args[0], "start");
        long start = THREADS.getCurrentThreadCpuTime(), before = processTime(), used;
        do work.call(); while ((used = THREADS.getCurrentThreadCpuTime() - start) < 20_000_000_000L);
        System.out.println("long " + used + " " + samplersTime() + " " + (processTime() - before));
    }
}
