import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/** `Faults SCENARIO [COUNT]`. Unless the scenario ends otherwise, it says "done" and exits with 7. */
public class Faults {
    static final String ODD = "Odd\ud83d\ude00\0\ud800\n\"'<script>";
    static final Object[] KEPT = {new Work.Kept(), new Work.Kept(), new Work.Kept()};
    static final List<Object> HELD = new ArrayList<>();
    static Object[] chain;

    public static void main(String[] args) throws Exception {
        int count = args.length > 1 ? Integer.parseInt(args[1]) : 0;
        System.gc();
        switch (args[0]) {
            case "plain": Work.beSampled(); blockEndingThread(); break;
            case "idle": pause("ready"); Work.beSampled(); System.gc(); break;
            case "busy-return": busy(count); say("done"); return;
            case "busy-exit": busy(count); break;
            case "busy-race": busy(count); race(); break;
            case "busy-wait": busy(count); pause("ready"); break;
            case "busy-forever": busy(count); say("ready"); Thread.sleep(Long.MAX_VALUE); break;
            case "unload": unload(count); break;
            case "heap": case "metaspace": exhaust(args[0].equals("heap")); break;
            case "overflow": for (int i = 0; i < 3; i++) overflow(); break;
            case "names": names(); break;
            case "virtual": virtual(count); break;
            case "platform": platform(count); break;
            case "deep": deep(count); break;
            default: throw new IllegalArgumentException(args[0]);
        }
        say("done");
        System.exit(7);
    }

    static void say(String text) {
        System.out.println("app: ".concat(text));
    }

    /** Waits for a line, or for the end of standard input. */
    static void pause(String text) throws Exception {
        say(text);
        System.in.read();
    }

    /** Returns `millis` after daemons have all begun to load, allocate, contend and collect. */
    static void busy(int millis) throws Exception {
        Work.Task[] tasks = {
            () -> Work.define("Passing"),
            () -> { synchronized (HELD) { for (int i = 0; i < 50; i++) Work.sink = new byte[4096]; } },
            () -> Work.daemon("brief", () -> { synchronized (HELD) { Thread.sleep(1); } }).join(),
            () -> { System.gc(); Thread.sleep(10); },
        };
        for (Work.Task task : tasks) task.run();
        for (Work.Task task : tasks) Work.forever("busy", task);
        Thread.sleep(millis);
    }

    /** A thread takes its own monitor as it ends, when the JVM no longer calls it alive. */
    static void blockEndingThread() throws Exception {
        Thread thread = new Thread(() -> {});
        synchronized (thread) {
            thread.start();
            for (int i = 0; i < 5; i++) Thread.sleep(10);
        }
        thread.join();
    }

    static void race() throws Exception {
        say("done");
        CyclicBarrier both = new CyclicBarrier(2);
        Work.daemon("rival", () -> { both.await(); System.exit(8); });
        both.await();
        System.exit(7);
    }

    static void unload(int count) throws Exception {
        Work.define("First").execute(Work.unchecked(Work::beSampled));
        for (int i = 1; i <= count; i++) {
            Work.define("Passing".concat(Integer.toString(i))).execute(() -> Work.sink = new byte[32 << 10]);
            if (i % 1000 == 0) System.gc();
            if (i == count / 2) pause("half");
        }
        System.gc();
        pause("all");
        say("unloaded ".concat(Long.toString(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount())));
    }

    /** Exits with the memory still full, so all that the exit needs is prepared first. */
    static void exhaust(boolean heap) throws Exception {
        FileOutputStream out = new FileOutputStream(FileDescriptor.out);
        byte[] done = "app: done\n".getBytes("UTF-8");
        out.write(done, 0, 0);
        Runtime runtime = Runtime.getRuntime();
        Class.forName("java.lang.Shutdown");
        Work.sink = OutOfMemoryError.class;
        Work.beSampled();
        for (int size = 1 << 14; size > 0; size /= 8) {
            try {
                while (true) {
                    Object[] link = new Object[heap ? size + 1 : 2];
                    link[0] = chain;
                    if (!heap) link[1] = Work.define("Filler");
                    chain = link;
                }
            } catch (OutOfMemoryError expected) {
                // Smaller pieces may still fit.
            }
        }
        out.write(done, 0, done.length);
        runtime.halt(7);
    }

    /** Allocates, and meets a contended monitor, in each of the last frames that fit. */
    static void overflow() throws Exception {
        Thread thread = new Thread(null, () -> dive(), "diver", 256 << 10);
        synchronized (HELD) {
            thread.start();
            while (thread.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            for (int i = 0; i < 10; i++) Thread.sleep(10);
        }
        thread.join();
    }

    static int dive() {
        try {
            int left = dive();
            if (left > 0) {
                synchronized (HELD) { Work.sink = new char[1 << 17]; }
            }
            return left - 1;
        } catch (StackOverflowError expected) {
            return 10;
        }
    }

    /** A class's name cannot hold a semicolon, and an option cannot hold NUL or a lone surrogate. */
    static void names() throws Exception {
        Executor odd = Work.define(ODD);
        odd.getClass().getField("held").set(odd, KEPT[0]);
        KEPT[0] = odd;
        HELD.add(Work.define("Tracked\ud83d\ude00\n\"<script>"));
        Work.daemon(ODD.concat(";ended"), () -> {
            Work.define(ODD.concat("2"));
            odd.execute(Work.unchecked(Work::beSampled));
        }).join();
        Thread alive = Work.daemon(ODD.concat(";alive"), () -> Thread.sleep(Long.MAX_VALUE));
        // Agents hear of a thread only once it runs.
        while (alive.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
        System.gc();
    }

    static void virtual(int count) throws Exception {
        ExecutorService threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        threads.submit(Work.unchecked(Work::beSampled)).get();
        CountDownLatch started = new CountDownLatch(count), release = new CountDownLatch(1);
        Semaphore ended = new Semaphore(0);
        for (int i = 0; i < count; i++) {
            threads.execute(Work.unchecked(() -> {
                synchronized (HELD) { Work.sink = new byte[64]; }
                started.countDown();
                release.await();
                ended.release();
            }));
        }
        started.await();
        release.countDown();
        ended.acquire(count);
    }

    /** All are alive at once. Half of them end, and the others are still there at the exit. */
    static void platform(int count) throws Exception {
        CountDownLatch release = new CountDownLatch(1), started = new CountDownLatch(count);
        List<Thread> ending = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            boolean ends = i % 2 == 0;
            Thread thread = Work.daemon("crowd", () -> {
                synchronized (HELD) { Work.sink = new byte[4096]; }
                started.countDown();
                if (ends) release.await();
                else Thread.sleep(Long.MAX_VALUE);
            });
            if (ends) ending.add(thread);
        }
        started.await();
        Work.beSampled();
        release.countDown();
        for (Thread thread : ending) thread.join();
    }

    /** The thread is still at that depth at the exit. */
    static void deep(int frames) throws Exception {
        CountDownLatch sampled = new CountDownLatch(1);
        Thread thread = new Thread(null, Work.unchecked(() -> descend(frames, sampled)), "deep", 64 << 20);
        thread.start();
        sampled.await();
    }

    static void descend(int frames, CountDownLatch sampled) throws Exception {
        if (frames > 1) descend(frames - 1, sampled);
        Work.beSampled();
        sampled.countDown();
        Thread.sleep(Long.MAX_VALUE);
    }
}
