import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/** Takes each argument as a step, and prints what its threads' own clocks say. */
public class Busy {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final String ODD = "odd \uD83D\uDE00\0\uD800\n;\"<script>";
    static final CountDownLatch RELEASE = new CountDownLatch(1);
    static final Thread OLDER = new Thread(Busy::older);
    static volatile long sink;

    public static void main(String[] steps) throws Exception {
        for (String step : steps) {
            switch (step) {
                case "main": burn(300); break;
                case "ended": run("ended", 100); run("twin", 20); run("twin", 20); run(ODD, 0); break;
                case "parked": park(); break;
                case "churn": churn(); break;
                case "virtual": virtual(); break;
                case "carrier": carrier(); break;
                case "older": OLDER.start(); break;
                case "release": RELEASE.countDown(); OLDER.join(); break;
                case "brief": for (int i = 0; i < 200; i++) run("brief", 0); break;
                case "test":
                    Class.forName("nsk.jvmti.unit.timers.JvmtiTest").getMethod("main", String[].class)
                        .invoke(null, (Object) new String[] {"none"});
                    break;
                case "wait": System.out.println("waiting"); System.in.read(); break;
                default: throw new IllegalArgumentException(step);
            }
        }
    }

    static void burn(long millis) {
        long end = CLOCK.getCurrentThreadCpuTime() + millis * 1_000_000;
        while (CLOCK.getCurrentThreadCpuTime() < end) sink++;
    }

    static void run(String name, long millis) throws InterruptedException {
        Thread thread = new Thread(() -> {
            burn(millis);
            Thread.currentThread().setName(name);
        });
        thread.start();
        thread.join();
    }

    /** Runs one virtual thread. */
    static void carrier() throws Exception {
        Runnable nothing = () -> {};
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, nothing)).join();
    }

    /** Works once it is released, and rests before it ends, so that it can be read from outside. */
    static void older() {
        try {
            RELEASE.await();
            burn(100);
            Thread.sleep(1000);
            Thread.currentThread().setName("older");
        } catch (InterruptedException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    static void park() throws InterruptedException {
        CountDownLatch done = new CountDownLatch(1);
        Thread thread = new Thread(() -> {
            burn(100);
            Thread.currentThread().setName("parked");
            done.countDown();
            while (true) java.util.concurrent.locks.LockSupport.park();
        });
        thread.setDaemon(true);
        thread.start();
        done.await();
    }

    /** Runs 9,000 threads with names of their own, four at a time. */
    static void churn() throws InterruptedException {
        AtomicLong total = new AtomicLong();
        Thread[] batch = new Thread[4];
        for (int n = 0; n < 9000;) {
            for (int i = 0; i < batch.length; i++) {
                batch[i] = new Thread(() -> total.addAndGet(CLOCK.getCurrentThreadCpuTime()), "churn-" + n++);
                batch[i].start();
            }
            for (Thread thread : batch) thread.join();
        }
        System.out.print("churned " + total + "\n");
    }

    /** Runs many virtual threads, then exits from one that is still on its carrier. */
    static void virtual() throws Exception {
        ExecutorService pool =
            (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        CountDownLatch done = new CountDownLatch(20_000);
        for (int i = 0; i < 20_000; i++) pool.execute(() -> { Thread.yield(); done.countDown(); });
        done.await();
        pool.submit(() -> {
            long carriers = 0;
            for (Thread thread : Thread.getAllStackTraces().keySet()) {
                if (thread.getName().startsWith("ForkJoinPool")) carriers += CLOCK.getThreadCpuTime(thread.getId());
            }
            System.out.println("carriers " + carriers);
            System.exit(0);
        }).get();
    }
}
