import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;

/** Threads in known states. */
public class CoverageThreads {
    static final Object outer = new Object(), inner = new Object(), signal = new Object();
    static final ThreadGroup crew = new ThreadGroup("crew"), cabin = new ThreadGroup(crew, "cabin");
    static final CountDownLatch release = new CountDownLatch(1);
    static Thread holder, blocked, waiter, ended, unborn = new Thread();
    static volatile Throwable caught;

    interface Body {
        void run() throws Exception;
    }

    static Runnable catching(Body body) {
        return () -> {
            try {
                body.run();
            } catch (Throwable thrown) {
                caught = thrown;
            }
        };
    }

    static void arrange() throws Exception {
        crew.setMaxPriority(7);
        holder = Coverage.start(crew, "holder \ud83e\uddf5", catching(() -> hold(1500)));
        holder.setPriority(3);
        Coverage.until(() -> holder.getState() == Thread.State.WAITING);
        blocked = Coverage.start(crew, "blocked", () -> { synchronized (outer) {} });
        Coverage.until(() -> blocked.getState() == Thread.State.BLOCKED);
        waiter = Coverage.start(crew, "waiter", catching(() -> {
            synchronized (signal) { signal.wait(); }
        }));
        Coverage.until(() -> waiter.getState() == Thread.State.WAITING);
        ended = Coverage.start(crew, "ended", () -> {});
        ended.join();
    }

    static void hold(int depth) throws Exception {
        if (depth > 0) {
            hold(depth - 1);
            return;
        }
        synchronized (outer) { nest(); }
    }

    static void nest() throws Exception {
        synchronized (inner) { release.await(); }
    }

    /** The stack as the JDK sees it, without the frames that it may hide. */
    static String stack(Thread thread, int depth) {
        StringBuilder text = new StringBuilder();
        for (StackTraceElement frame : java.util.Arrays.copyOf(thread.getStackTrace(), depth)) {
            text.append(frame.getClassName()).append('.').append(frame.getMethodName())
                    .append(':').append(Math.max(0, frame.getLineNumber())).append('\n');
        }
        return text.toString();
    }

    /** The library hides its own threads. */
    static Object[] all() {
        return Thread.getAllStackTraces().keySet().stream().filter(it -> !it.getName().matches("coverage (collector|proxy)")).toArray();
    }

    static long cpuTime(Thread thread) {
        return ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId());
    }

    static Thread start(String name, boolean virtual, Runnable body) throws Exception {
        return virtual ? Coverage.startVirtual(name, body) : Coverage.start(null, name, body);
    }

    /** Counts while it runs. */
    static class Ticker {
        volatile long ticks;
        volatile boolean stop;
        final Thread thread;

        Ticker(boolean virtual) throws Exception {
            thread = start("ticker", virtual, catching(() -> {
                for (; !stop; ticks++) Thread.sleep(1);
            }));
            Coverage.until(() -> ticks > 0);
        }
    }

    /** Stays in one Java frame. */
    static class Spinner {
        volatile int entries, result;
        volatile boolean stop;
        final Thread thread;

        Spinner(boolean virtual) throws Exception {
            thread = start("spinner", virtual, () -> result = spin(5));
            Coverage.until(() -> entries > 0);
        }

        int spin(int seed) {
            entries++;
            while (!stop) {}
            return seed;
        }
    }

    static Thread checkOn(String name, boolean virtual) throws Exception {
        Thread thread = start(name, virtual, () -> Coverage.main(new String[] {name}));
        thread.join();
        return thread;
    }
}
