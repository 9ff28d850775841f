import java.util.*;
import java.util.concurrent.*;

/** Serves two kinds of request, of 5 ms each, which block halfway. Arguments: platform or virtual, and how many each of 4 threads serves. */
public class Requests {
    static final Object GATE = new Object();
    static volatile Object sink;

    static void spin() {
        for (long end = System.nanoTime() + 2_000_000; System.nanoTime() < end; ) sink = new byte[512];
    }

    static void work() throws Exception {
        spin();
        Thread.sleep(1);
        synchronized (GATE) { spin(); }
    }

    static void cart() throws Exception { work(); }

    static void pay() throws Exception { work(); }

    static void between() { spin(); }

    static void handle(int number, String path) throws Exception {
        if (path.startsWith("/cart")) cart(); else pay();
    }

    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        System.in.read();
        if (args[0].equals("many")) {
            note(null, true);
            for (int i = 0; i < 1100; i++) note("value " + i, i < 2 || i > 1097);
            System.out.println("full");
            System.in.read();
            note("later", true);
            return;
        }
        ExecutorService threads = args[0].equals("virtual")
            ? (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null)
            : Executors.newCachedThreadPool();
        List<Callable<Object>> clients = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            Random random = new Random(i);
            clients.add(() -> {
                for (int n = Integer.parseInt(args[1]); n > 0; n--) {
                    handle(n, random.nextBoolean() ? "/cart" : "/pay");
                    if (n % 4 == 0) between();
                }
                return null;
            });
        }
        for (Future<Object> done : threads.invokeAll(clients)) done.get();
        threads.shutdown();
    }

    static void note(String text, boolean allocates) {
        if (allocates) for (int i = 0; i < 64; i++) sink = new long[1 << 16];
    }
}
