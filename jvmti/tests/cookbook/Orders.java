import java.lang.management.ManagementFactory;
import java.util.concurrent.*;

/** Each request has a pool do its work, and prints the CPU milliseconds of that. The pool has other work too. */
public class Orders {
    static final ExecutorService POOL = Executors.newFixedThreadPool(1);

    static long burn(long millis) {
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime(), used;
        do {
            for (long end = System.nanoTime() + 1_000_000; System.nanoTime() < end; ) {}
            used = (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1_000_000;
        } while (used < millis);
        return used;
    }

    static void handle(String path, long millis) throws Exception {
        System.out.println(path + " " + POOL.submit(() -> burn(millis)).get());
    }

    public static void main(String[] args) throws Exception {
        POOL.submit(() -> burn(1)).get();
        handle("/cart", 200);
        POOL.submit(() -> burn(200)).get();
        handle("/pay", 400);
        POOL.shutdown();
    }
}
